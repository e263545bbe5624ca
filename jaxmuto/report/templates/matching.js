const FIRST_PAIRS = 15;
const languages = all("[data-lang]").map((cell) => cell.dataset.lang);
const topScore = data.matching.reduce((most, pair) => Math.max(most, pair[2]), 1);
let foldedPairs;
let foundPairs;

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addPairs(count) {
  const body = byId("pairs");
  for (const [words, scores, score, topic] of foundPairs.slice(body.rows.length, body.rows.length + count)) {
    const row = body.insertRow();
    languages.forEach((lang, i) => {
      const cell = row.insertCell();
      add(cell, "bdi", { lang, textContent: words[i] });
      if (words[i] && scores[i - 1] != null) add(cell, "small", { textContent: scores[i - 1].toFixed(2) });
    });
    const cell = row.insertCell();
    add(cell, "span", { className: "meter" }).style.setProperty("--bar", `${(100 * score) / topScore}%`);
    cell.append(score.toFixed(2));
    add(row.insertCell(), "a", { textContent: topic, ...(topic < cards.length && { href: `#topic-${topic}` }) });
  }
  const counted = `${readable(body.rows.length)} of ${readable(foundPairs.length)} pairs`;
  byId("pair-count").textContent = foundPairs.length ? counted : "No pair found";
  byId("more").hidden = body.rows.length === foundPairs.length;
}

// The pairs with the query's words come first, and then those with words that start so.
function showPairs() {
  const words = patterns(byId("pair-search").value);
  foundPairs = data.matching;
  if (words.length) {
    foldedPairs ??= data.matching.map(([own]) => fold(own.join("\n")));
    const holding = (how) => data.matching.filter((_, i) => words.every((word) => word[how].test(foldedPairs[i])));
    foundPairs = [...new Set([...holding("whole"), ...holding("start")])];
  }
  byId("pairs").replaceChildren();
  addPairs(FIRST_PAIRS);
}

byId("more").addEventListener("click", () => addPairs(200));
