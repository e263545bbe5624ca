const cards = [...byId("cards").children];
const rows = [...byId("rows").children];
let chosen = cards;
let passages;

// All that a card can be found by. Words that it has no room for come without a node.
function passagesOf(card) {
  const shown = all(".name, li bdi, .pairs tbody bdi, blockquote, .id", card);
  const more = all("[data-more]", card).flatMap((side) => side.dataset.more.split("\n"));
  return [
    ...shown.map((node) => ({ node, text: node.textContent })),
    ...more.map((text) => ({ text })),
  ].map((own) => ({ ...own, folded: fold(own.text) }));
}

// Each card's passages that hold a word of the query, or null unless it holds them all.
function search(query) {
  const words = patterns(query);
  if (!words.length) return cards.map(() => []);
  if (/^\d+$/.test(query) && +query < cards.length) return cards.map((_, i) => (i === +query ? [] : null));
  passages ??= cards.map(passagesOf);
  const holding = (pattern) => passages.map((own) => own.filter(({ folded }) => pattern.test(folded)));
  const found = words.map(({ whole, start }) => {
    const hits = holding(whole);
    return hits.some((own) => own.length) ? hits : holding(start);
  });
  return cards.map((_, i) => (found.every((own) => own[i].length) ? found.flatMap((own) => own[i]) : null));
}

// Marks a card's hits, and names those that are out of sight.
function showHits(card, hits, paired) {
  for (const { node } of hits) node?.classList.add("hit");
  const inDocuments = ({ node }) => node?.closest("details");
  const inSight = ({ node }) => node?.closest(paired ? ".pairs, h3" : "li, h3");
  const seen = new Set(hits.filter(inSight).map(({ text }) => text));
  const words = new Set(hits.filter((hit) => !inDocuments(hit) && !seen.has(hit.text)).map(({ text }) => text));
  const documents = new Set(hits.filter(inDocuments).map(({ node }) => node)).size;
  const places = [...words].slice(0, 8).map((word) => `“${word}”`);
  if (documents) places.push(`${documents} of its top documents`);
  const text = places.length ? `Found in ${places.join(", ")}` : "";
  Object.assign(card.querySelector(".found"), { textContent: text, hidden: !text });
}

function showTopics() {
  const [query, kind, order] = ["search", "kind", "order"].map((name) => byId(`topic-${name}`).value);
  const paired = byId("show-pairs").checked;
  const hits = search(query.trim());
  for (const node of all(".hit")) node.classList.remove("hit");
  cards.forEach((card, i) => {
    const { status, leaning, grade } = card.dataset;
    card.hidden = rows[i].hidden = !hits[i] || (kind !== "" && ![status, leaning, grade].includes(kind));
    showHits(card, hits[i] ?? [], paired);
  });
  byId("cards").classList.toggle("paired", paired);

  const [sign, key] = order.startsWith("-") ? [-1, order.slice(1)] : [1, order];
  const sorted = [...cards].sort((a, b) => sign * (a.dataset[key] - b.dataset[key]));
  if (sorted.some((card, i) => card !== byId("cards").children[i])) {
    byId("cards").append(...sorted);
    byId("rows").append(...sorted.map((card) => rows[card.dataset.number]));
  }
  chosen = sorted.filter((card) => !card.hidden);
  const count = query || kind ? `${readable(chosen.length)} of ${readable(cards.length)}` : "";
  byId("topic-count").textContent = byId("row-count").textContent = count;
  byId("no-topic").hidden = chosen.length > 0;
}

function showDocuments() {
  for (const card of cards) card.querySelector("details").open = byId("open-all").checked;
}

function chooseTopics(kind) {
  byId("topic-search").value = "";
  byId("topic-kind").value = kind;
  showTopics();
}
