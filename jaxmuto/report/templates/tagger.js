"use strict";
// Only the browser knows where words fall, so it draws the links between neighbouring languages.
function drawLinks(sentence) {
  const svg = sentence.querySelector("svg");
  const origin = sentence.getBoundingClientRect();
  const rows = [...sentence.querySelectorAll(".row")];
  const middle = (box) => box.left + box.width / 2 - origin.left;
  const links = rows.slice(1).flatMap((below, i) =>
    [...rows[i].querySelectorAll("[data-set]")].flatMap((token) => {
      const partner = below.querySelector(`[data-set="${token.dataset.set}"]`);
      if (!partner) return [];
      const [from, to] = [token, partner].map((word) => word.getBoundingClientRect());
      const [x1, y1, x2, y2] = [middle(from), from.bottom - origin.top, middle(to), to.top - origin.top];
      const link = document.createElementNS(svg.namespaceURI, "path");
      link.setAttribute("d", `M${x1} ${y1}C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}`);
      link.dataset.set = token.dataset.set;
      link.style.cssText = token.style.cssText;
      return [link];
    }),
  );
  svg.replaceChildren(...links);
}

for (const sentence of document.querySelectorAll(".sentence")) {
  drawLinks(sentence);
  new ResizeObserver(() => drawLinks(sentence)).observe(sentence);
  const follow = (set) => {
    for (const part of sentence.querySelectorAll(".token, path")) {
      part.classList.toggle("faded", Boolean(set) && part.dataset.set !== set);
    }
  };
  for (const event of ["mouseover", "focusin"]) {
    sentence.addEventListener(event, ({ target }) => follow(target.closest(".token")?.dataset.set));
  }
  for (const event of ["mouseleave", "focusout"]) sentence.addEventListener(event, () => follow());
}
