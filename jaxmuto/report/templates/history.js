// Each entry of the browser's history keeps the controls, so Back restores them with their lists.
const controls = all(".controls :is(input, select)");
const field = (control) => (control.type === "checkbox" ? "checked" : "value");
const remember = () => history.replaceState(controls.map((own) => own[field(own)]), "");

function restore() {
  history.state?.forEach((value, i) => (controls[i][field(controls[i])] = value));
  for (const show of [showTopics, showDocuments, showPairs]) show();
}

for (const control of controls) {
  const show = { "pair-search": showPairs, "open-all": showDocuments }[control.id] ?? showTopics;
  control.addEventListener("input", () => (show(), remember()));
}

// A link shows the topics that it names, whatever was chosen before.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#topic']");
  if (!link) return;
  remember();
  if (link.dataset.show) chooseTopics(link.dataset.show);
  else if (byId(link.hash.slice(1)).hidden) chooseTopics("");
});
addEventListener("popstate", () => (history.state ? restore() : remember()));
restore();
