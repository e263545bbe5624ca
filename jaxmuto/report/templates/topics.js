"use strict";
const byId = (id) => document.getElementById(id);
// A search ignores case and accents.
const fold = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase().trim();

const cards = [...byId("cards").children];
function filterTopics() {
  const query = fold(byId("topic-search").value);
  for (const card of cards) {
    const holds = (cell) => fold(cell.textContent).includes(query);
    card.hidden = !(card.dataset.number === query || [...card.querySelectorAll("td")].some(holds));
  }
  byId("no-topic").hidden = cards.some((card) => !card.hidden);
}
byId("topic-search").addEventListener("input", filterTopics);
byId("open-all").addEventListener("change", ({ target }) => {
  for (const card of cards) card.querySelector("details").open = target.checked;
});
byId("topic-order")?.addEventListener("change", ({ target }) => {
  const byStability = (a, b) => b.dataset.stability - a.dataset.stability;
  byId("cards").append(...(target.value === "number" ? cards : [...cards].sort(byStability)));
});

const FIRST_ROWS = 15;
const languages = [...document.querySelectorAll("[data-lang]")].map((cell) => cell.dataset.lang);
const pairs = JSON.parse(byId("matching-data").textContent);
const topScore = pairs.reduce((most, pair) => Math.max(most, pair.at(-2)), 1);
let folded;
let found = pairs;

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function showPairs(count) {
  const body = byId("pairs");
  for (const pair of found.slice(body.rows.length, body.rows.length + count)) {
    const row = body.insertRow();
    const [score, topic] = pair.slice(-2);
    languages.forEach((lang, i) => add(row.insertCell(), "bdi", { lang, textContent: pair[i] }));
    const cell = row.insertCell();
    add(cell, "span", { className: "meter" }).style.setProperty("--bar", `${(100 * score) / topScore}%`);
    cell.append(score.toFixed(2));
    const link = topic < cards.length ? { href: `#topic-${topic}`, onclick: showAllTopics } : {};
    add(row.insertCell(), "a", { ...link, textContent: topic });
  }
  const [shown, total] = [body.rows.length, found.length].map((n) => n.toLocaleString("en"));
  byId("pair-count").textContent = found.length ? `${shown} of ${total} pairs` : "No pair found";
  byId("more").hidden = body.rows.length === found.length;
}

function showAllTopics() {
  byId("topic-search").value = "";
  filterTopics();
}

byId("pair-search").addEventListener("input", ({ target }) => {
  const query = fold(target.value);
  folded ??= pairs.map((pair) => pair.slice(0, -2).map(fold));
  const whole = (i) => query !== "" && folded[i].includes(query);
  const part = (i) => !whole(i) && folded[i].some((word) => word.includes(query));
  found = [whole, part].flatMap((test) => pairs.filter((_, i) => test(i)));
  byId("pairs").replaceChildren();
  showPairs(FIRST_ROWS);
});
byId("more").addEventListener("click", () => showPairs(200));
showPairs(FIRST_ROWS);
