"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Paper cannot unfold a section.
addEventListener("beforeprint", () => {
  const folded = all("details.printed:not([open])");
  for (const own of folded) own.open = true;
  addEventListener("afterprint", () => folded.forEach((own) => (own.open = false)), { once: true });
});
