"use strict";
// Only the browser knows where words fall, so it draws the links. Each word of a set is joined to
// the one above, across any language that has none.
function drawLinks(sentence) {
  const svg = sentence.querySelector("svg");
  const origin = sentence.getBoundingClientRect();
  const above = {};
  const links = all(".row", sentence).flatMap((row, depth) =>
    all("[data-set]", row).flatMap((token) => {
      const box = token.getBoundingClientRect();
      const x = box.left + box.width / 2 - origin.left;
      const [top, bottom] = [box.top - origin.top, box.bottom - origin.top];
      const from = above[token.dataset.set];
      above[token.dataset.set] = { x, y: bottom, depth };
      if (!from) return [];
      const middle = (from.y + top) / 2;
      const link = document.createElementNS(svg.namespaceURI, "path");
      link.setAttribute("d", `M${from.x} ${from.y}C${from.x} ${middle} ${x} ${middle} ${x} ${top}`);
      link.classList.toggle("far", depth - from.depth > 1);
      link.dataset.set = token.dataset.set;
      link.style.cssText = token.style.cssText;
      return [link];
    }),
  );
  // In these units the lines keep their places when print makes the sentence smaller.
  svg.setAttribute("viewBox", `0 0 ${origin.width} ${origin.height}`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.replaceChildren(...links);
}

// A sentence that is too wide shrinks a little, or else wraps and leaves its sets to the numbers.
const SMALLEST = 0.7;
const PAPER_REMS = 54;
const sentences = all(".sentence");
const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
const widths = sentences.map((sentence) => sentence.offsetWidth / rem);
sentences.forEach(drawLinks);

function fit(rems) {
  sentences.forEach((sentence, i) => {
    const scale = Math.min(1, rems / widths[i]);
    sentence.classList.toggle("wrapped", scale < SMALLEST);
    sentence.style.zoom = scale < SMALLEST ? 1 : scale;
  });
}
const fitScreen = () => sentences.length && fit(all(".sentences")[0].clientWidth / rem - 2.5);
let printing = false;
addEventListener("resize", () => printing || fitScreen());
addEventListener("beforeprint", () => ((printing = true), fit(PAPER_REMS)));
addEventListener("afterprint", () => ((printing = false), fitScreen()));
fitScreen();

for (const sentence of sentences) {
  const follow = (set) => {
    for (const part of all(".token, path", sentence)) {
      part.classList.toggle("faded", Boolean(set) && part.dataset.set !== set);
    }
  };
  for (const event of ["mouseover", "focusin"]) {
    sentence.addEventListener(event, ({ target }) => follow(target.closest(".token")?.dataset.set));
  }
  for (const event of ["mouseleave", "focusout"]) sentence.addEventListener(event, () => follow());
}
