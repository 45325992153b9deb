// Decides which rows a search finds.

const SEARCHED = [
  "name", "location", "dataset", "table", "domain", "dimension", "status", "write_status", "action", "steps", "message", "case",
  "table_domain",
];
// These stand for a missing value in a filter. They are found only in the row that shows them as its name.
const PLACEHOLDERS = new Set(["(no dimension)", "(no owner)", "(no table)"]);
// Unicode does not decompose these letters.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss" };

/** The text without letter case, accents and apostrophes, and with Collibra's a>b written as Soda's a.b. */
function folded(text) {
  const decomposed = text.replace(/['‘’‛ʼʻ′＇`´]/g, "").normalize("NFKD").toLowerCase().replaceAll(">", ".");
  return decomposed.replace(/\p{M}/gu, "").replace(/[øłđıß]/g, (letter) => PLAIN_LETTERS[letter]);
}

const searchWords = (search) => folded(search).split(/\s+/).filter(Boolean);
const withoutPlaceholders = (values) => values.flat().filter((value) => !PLACEHOLDERS.has(value));

// The checks of a dataset share one list of owners, which can be long, so they share its text too.
const ownerTexts = new Map();

function ownerText({ owner }) {
  if (!ownerTexts.has(owner)) ownerTexts.set(owner, folded(withoutPlaceholders([owner]).join("\n")));
  return ownerTexts.get(owner);
}

function searchText(row) {
  const details = row.lines?.map((line) => line.segments?.flat().join("") ?? line);
  const totals = [RESULTS[row.result]?.counted, row.stale ? "stale" : "", row.unlinked ? "not linked" : ""];
  return folded([row.name, details, totals, withoutPlaceholders(SEARCHED.map((key) => row[key]))].flat().join("\n"));
}

/** Returns a function that gives the rows that have all of the words. */
function searcher(rows) {
  let texts;
  return (words) => {
    if (!words.length) return rows;
    texts ??= rows.map(searchText);
    return rows.filter((row, index) => words.every((word) => texts[index].includes(word) || ownerText(row).includes(word)));
  };
}
