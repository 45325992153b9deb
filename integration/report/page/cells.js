// Turns a row of the embedded data into table cells. page.js follows in the same script element.
"use strict";

const RESULTS = {
  fail: { mark: "✕", word: "Fail", counted: "failing" },
  warn: { mark: "!", word: "Warn", counted: "warning" },
  none: { mark: "–", word: "No result", counted: "no result" },
  pass: { mark: "✓", word: "Pass", counted: "passing" },
};

const number = (value) => value.toLocaleString("en");

// Strings are appended as text nodes, so users' text is never parsed as HTML.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function filterButton(className, name, value, text = value) {
  return Object.assign(make("button", className, text), { type: "button", name, value });
}

function link(system, url, subject) {
  if (!url) return null;
  const anchor = Object.assign(make("a", "", system), { href: url, target: "_blank", rel: "noopener noreferrer" });
  anchor.setAttribute("aria-label", `${subject} in ${system}`);
  return anchor;
}

function linksCell(row) {
  const subject = row.name || row.location;
  return make("td", "links", link("Soda", row.soda, subject), link("Collibra", row.collibra, subject));
}

function subjectCell(row) {
  return make(
    "td",
    "subject",
    make("bdi", "name", row.name || row.location),
    row.stale && make("span", "write-status", "Stale"),
    row.write_status && make("span", "write-status", row.write_status),
    row.name && row.location && make("div", "location", row.location),
    row.note && make("div", "note", row.note),
  );
}

function metricCell(label, text, remark) {
  const cell = make("td", text ? "figure" : "figure unknown", text || "–", remark && make("div", "location", remark));
  cell.dataset.label = label;
  return cell;
}

function checkCells(row) {
  const { mark, word } = RESULTS[row.result];
  const sign = make("span", "mark", mark);
  sign.setAttribute("aria-hidden", "true");
  return [
    make("td", `result ${row.result}`, sign, word, row.status && make("div", "location", row.status)),
    subjectCell(row),
    metricCell("Failed rows", row.failed),
    metricCell("Rows tested", row.loaded),
    metricCell("Passing", row.passing),
    metricCell("Last run", row.ran, row.age),
    linksCell(row),
  ];
}

/** The cells of a domain, dimension or dataset. `key` is the filter that its name sets. */
const groupCells = (key) => (row) => {
  const counts = Object.entries(row.counts).filter(([, count]) => count);
  const bar = make("div", "bar");
  bar.setAttribute("aria-hidden", "true");
  for (const [result, count] of counts) {
    bar.appendChild(make("span", `swatch ${result}`)).style.flexGrow = count;
  }
  const name = Object.assign(filterButton("name", key, row.name), { title: "Show its checks" });
  name.dataset.target = "checks";
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const basis = row.score && row.scored < total && make("div", "location", `${number(row.scored)} of ${number(total)} checks`);
  const words = counts.map(([result, count]) => `${number(count)} ${RESULTS[result].counted}`).join(", ");
  return [make("td", "subject", name), make("td", "score", row.score ?? "No score", basis), make("td", "tally", bar, words)];
};

/** A segment is unchanged text, or a pair of the old and the new text. */
function lineElement(line) {
  if (typeof line === "string") return make("div", "", line);
  const value = make("pre");
  for (const segment of line.segments) {
    if (typeof segment === "string") value.append(segment);
    else value.append(segment[0] && make("del", "", segment[0]), segment[1] && make("ins", "", segment[1]));
  }
  return make("div", "", `${line.label}:`, value);
}

function detailCells(row) {
  const linesCell = (lines) => lines && make("td", "lines", ...lines.map(lineElement));
  return [row.action && make("td", "action", row.action), subjectCell(row), linesCell(row.lines), linesCell(row.steps), linksCell(row)];
}

function warningCells(row, above) {
  const repeated = above?.message === row.message;
  return [make("td", "lines", !repeated && row.message), make("td", "lines", row.case)];
}

const CELLS = {
  domains: groupCells("domain"),
  dimensions: groupCells("dimension"),
  datasets: groupCells("dataset"),
  checks: checkCells,
  warnings: warningCells,
};
