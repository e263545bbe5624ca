"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const readable = (number) => number.toLocaleString("en");

// A search ignores case, accents and vowel points. The way through upper case makes ß into ss.
const fold = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g, "")
    .replaceAll("’", "'");

const UNSPACED = "[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmr}\\p{sc=Mymr}]";
const SPACED_LETTER = `(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}]`;
const isSpaced = new RegExp(SPACED_LETTER, "u");

// For each word of a query, patterns for it as a whole word and as the start of one.
function patterns(query) {
  return fold(query)
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((word) => {
      const letters = [...word];
      const before = isSpaced.test(letters[0]) ? `(?<!${SPACED_LETTER})` : "";
      const after = isSpaced.test(letters.at(-1)) ? `(?!${SPACED_LETTER})` : "";
      const start = before + word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
      return { whole: new RegExp(start + after, "u"), start: new RegExp(start, "u") };
    });
}
