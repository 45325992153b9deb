// Saves the rows that a list shows as CSV, in the format that spreadsheets expect in the browser's locale.

const FILE_NAMES = {
  checks: "checks",
  transitions: "transitions",
  changes: "changes",
  uncovered: "uncovered columns",
  unlinked: "unlinked checks",
  partly_linked: "partly linked checks",
  held: "held changes",
  unwritten: "unwritten changes",
  rejects: "rejected records",
  leftovers: "leftovers",
  affected: "affected assets",
};

function lineText(line) {
  if (typeof line === "string") return line;
  const [before, after] = [0, 1].map((side) => line.segments.map((each) => (typeof each === "string" ? each : each[side])).join(""));
  return `${line.label}: ${before === after ? after : `${before} → ${after}`}`;
}

// The columns of every list but that of the checks. A list has those for which its rows have a key.
const DETAIL_COLUMNS = [
  ["Change", "action"],
  ["Name", "name"],
  ["Type", "type"],
  ["Location", "location"],
  ["Table", "table"],
  ["Failing tables", "failing_table"],
  ["Details", "lines"],
  ["Next step", "steps"],
  ["Soda URL", "soda"],
  ["Collibra URL", "collibra"],
];

// The same rules as escape_formulas in failed_rows/csv_file.py, and as line_format in csv_report.py for commas.
const SIGN = "[=+\\-@\\uff1d\\uff0b\\uff0d\\uff20]";
const FORMULA = new RegExp(`^(?:[\\t\\r\\n]|[\\s\\x00-\\x1f]*${SIGN})`);
const formulaAfter = (separators) => new RegExp(`[${separators}](?=(?:(?![\\t\\r\\n])[\\s\\x00-\\x1f"])*${SIGN})`, "g");
const [INNER_FORMULA, FORMULA_AFTER_COMMA] = [formulaAfter(";\\t\\r\\n"), formulaAfter(",")];
const escapeFormulas = (text) => (FORMULA.test(text) ? "'" : "") + text.replace(INNER_FORMULA, "$&'");

function detailTable({ rows, found }) {
  const columns = DETAIL_COLUMNS.filter(([, key]) => rows.some((row) => key in row));
  const text = (row, key) => [row[key], key === "lines" && row.note].flat().filter(Boolean).map(lineText).join("\n");
  return [columns.map(([heading]) => heading), ...found.map((row) => columns.map(([, key]) => escapeFormulas(text(row, key))))];
}

/** The page embeds the cells of --report-csv compressed: the header, and then a row for each check. */
async function checkTable({ found }, hasDecimalComma) {
  const { textContent, dataset } = document.getElementById("csv");
  const bytes = Uint8Array.from(atob(textContent), (each) => each.charCodeAt(0));
  const [header, ...rows] = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  const cellsOf = new Map(data.checks.map((check, index) => [check, rows[index]]));
  const shown = found.map((check) => cellsOf.get(check));
  for (const column of hasDecimalComma ? JSON.parse(dataset.decimals) : []) {
    for (const cells of shown) cells[column] = cells[column].replace(".", ",");
  }
  return [header, ...shown];
}

async function saveList(list) {
  const hasDecimalComma = (1.5).toLocaleString(navigator.language).includes(",");
  const table = list.id === "checks" ? await checkTable(list, hasDecimalComma) : detailTable(list);
  const quoted = (cell) => `"${(hasDecimalComma ? cell.replace(FORMULA_AFTER_COMMA, "$&'") : cell).replaceAll('"', '""')}"`;
  const text = table.map((cells) => `${cells.map(quoted).join(hasDecimalComma ? ";" : ",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv;charset=utf-8" }));
  Object.assign(make("a"), { href, download: `${FILE_NAMES[list.id].replaceAll(" ", "-")}.csv` }).click();
}

function addDownloadButton(list) {
  const button = Object.assign(make("button", "save", "CSV"), { type: "button" });
  button.title = button.ariaLabel = `Download these ${FILE_NAMES[list.id]} as CSV`;
  button.addEventListener("click", () => saveList(list));
  list.part("h2").before(button);
}
