// The header and the chosen topics' rows. `data.cells` is guarded against a spreadsheet's formulas.
const chosenRows = (table) => [table[0], ...chosen.map((card) => table[+card.dataset.number + 1])];
const asText = () => chosenRows(data.cells).map((row) => `${row.join("\t")}\n`).join("");

function asHtml() {
  const table = document.createElement("table");
  const unquoted = (cell) => (cell[0] === '"' ? cell.slice(1, -1).replaceAll('""', '"') : cell);
  for (const cells of chosenRows(data.cells)) {
    const row = table.insertRow();
    for (const cell of cells) row.insertCell().textContent = unquoted(cell);
  }
  return table.outerHTML;
}

function asLatex() {
  const named = { "\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar" };
  const escaped = (cell) =>
    cell.replace(/\s+/g, " ").replace(/[\\~^<>|&%$#_{}]/g, (c) => (named[c] ? `\\text${named[c]}{}` : `\\${c}`));
  const [header, ...body] = chosenRows(data.table).map((row) => `${row.map(escaped).join(" & ")} \\\\`);
  const columns = data.table[0].map((name) => (/ words$/.test(name) ? "X" : /^(name|status)$/.test(name) ? "l" : "r"));
  const start = ["% \\usepackage{booktabs, xltabular}", `\\begin{xltabular}{\\linewidth}{${columns.join("")}}`];
  return [...start, "\\toprule", header, "\\midrule", ...body, "\\bottomrule", "\\end{xltabular}", ""].join("\n");
}

// Unlike `navigator.clipboard`, this works wherever the page is served from.
function copy(flavours) {
  const fill = (event) => {
    for (const [type, text] of Object.entries(flavours)) event.clipboardData.setData(type, text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const done = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  byId("taken").textContent = done ? "Copied" : "The browser did not allow that; download it";
  setTimeout(() => (byId("taken").textContent = ""), 4000);
}

byId("copy").addEventListener("click", () => copy({ "text/plain": asText(), "text/html": asHtml() }));
byId("copy-latex").addEventListener("click", () => copy({ "text/plain": asLatex() }));
byId("download").addEventListener("click", () => {
  // Without the byte-order mark, Excel misreads UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", asText()], { type: "text/tab-separated-values" }));
  Object.assign(document.createElement("a"), { href, download: "topic-table.tsv" }).click();
});
