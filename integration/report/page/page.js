"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const RESULTS = {
  fail: { mark: "✕", word: "Fail", counted: "failing" },
  warn: { mark: "!", word: "Warn", counted: "warning" },
  none: { mark: "–", word: "No result", counted: "no result" },
  pass: { mark: "✓", word: "Pass", counted: "passing" },
};
const ROWS = 25;
const DATASET_ROWS = 10;
const PRINTED_ROWS = 500;

const number = (value) => value.toLocaleString("en");

// Strings become text nodes, which is what keeps users' text from being markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function link(system, url, subject) {
  if (!url) return null;
  const anchor = Object.assign(make("a", "", system), { href: url, target: "_blank", rel: "noopener noreferrer" });
  anchor.setAttribute("aria-label", `${subject} in ${system}`);
  return anchor;
}

function linksCell(row) {
  const subject = row.name || row.dataset;
  return make("td", "links", link("Soda", row.soda, subject), link("Collibra", row.collibra, subject));
}

function subjectCell(row) {
  const place = [row.dataset, row.column].filter(Boolean).join(" · ");
  return make(
    "td",
    "subject",
    make("bdi", "name", row.name || place),
    row.caveat && make("span", "caveat", row.caveat),
    row.name && place && make("div", "place", place),
  );
}

function figureCell(label, text) {
  const cell = make("td", text ? "figure" : "figure unknown", text || "–");
  cell.dataset.label = label;
  return cell;
}

function checkCells(row) {
  const { mark, word } = RESULTS[row.result];
  const sign = make("span", "mark", mark);
  sign.setAttribute("aria-hidden", "true");
  return [
    make("td", `result ${row.result}`, sign, word, row.status && make("div", "place", row.status)),
    subjectCell(row),
    figureCell("Failed rows", row.failed),
    figureCell("Rows tested", row.loaded),
    figureCell("Passing", row.passing),
    figureCell("Last run", row.ran),
    linksCell(row),
  ];
}

function datasetCells(row) {
  const counts = Object.entries(row.counts).filter(([, count]) => count);
  const bar = make("div", "bar");
  bar.setAttribute("aria-hidden", "true");
  for (const [result, count] of counts) {
    bar.appendChild(make("span", `swatch ${result}`)).style.flexGrow = count;
  }
  const name = Object.assign(make("button", "name", row.name), { type: "button", title: "Show its checks" });
  name.addEventListener("click", () => narrowChecks("", row.name));
  const words = counts.map(([result, count]) => `${number(count)} ${RESULTS[result].counted}`).join(", ");
  return [make("td", "subject", name), make("td", "share", bar), make("td", "tally", words)];
}

function noteCells(row) {
  const lines = make("td", "lines", ...row.lines.map((line) => make("div", "", line)));
  return [row.action && make("td", "action", row.action), subjectCell(row), lines, linksCell(row)];
}

function warningCells(row, above) {
  const repeated = above?.message === row.message;
  return [make("td", "lines", !repeated && row.message), make("td", "lines", row.case)];
}

function searchText(row) {
  const { name, dataset, column, status, caveat, action, lines, message } = row;
  return [name, dataset, column, status, caveat, action, lines, message, row.case].flat().join("\n").toLowerCase();
}

/** One section's table: only a page of the rows that pass its filters is ever in the document. */
class List {
  constructor(id, cells, size = ROWS) {
    Object.assign(this, { rows: data[id], cells, size, section: document.getElementById(id), keep: () => true });
    this.section.hidden = false;
    this.texts = this.rows.map(searchText);
    this.search = this.section.querySelector("input");
    this.search.hidden = id !== "checks" && this.rows.length <= size;
    this.search.addEventListener("input", () => this.filter());
    this.section.querySelector(".all").addEventListener("click", () => this.showAll());
    this.section.querySelector(".previous").addEventListener("click", () => this.turn(-1));
    this.section.querySelector(".next").addEventListener("click", () => this.turn(1));
    addEventListener("beforeprint", () => this.draw(0, PRINTED_ROWS));
    addEventListener("afterprint", () => this.draw());
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    this.found = this.rows.filter((row, at) => this.keep(row) && words.every((word) => this.texts[at].includes(word)));
    this.start = 0;
    this.draw();
  }

  showAll() {
    this.search.value = "";
    this.filter();
  }

  turn(pages) {
    this.start += pages * this.size;
    this.draw();
    if (this.section.getBoundingClientRect().top < 0) this.section.scrollIntoView();
  }

  draw(start = this.start, size = this.size) {
    const shown = this.found.slice(start, start + size);
    const [end, total] = [start + shown.length, this.found.length];
    const part = (selector) => this.section.querySelector(selector);
    part("tbody").replaceChildren(...shown.map((row, at) => make("tr", "", ...this.cells(row, shown[at - 1]))));
    const filtered = total < this.rows.length;
    const outOf = filtered ? ` matching, out of ${number(this.rows.length)}` : "";
    const range = (shown.length < total ? `${number(start + 1)}–${number(end)} of ` : "") + number(total) + outOf;
    part("[role=status]").textContent = total ? range : "Nothing matches.";
    part(".pager").hidden = shown.length === this.rows.length;
    part(".all").hidden = !filtered;
    Object.assign(part(".previous"), { disabled: start === 0, hidden: total <= size });
    Object.assign(part(".next"), { disabled: end >= total, hidden: total <= size });
  }
}

const CELLS = { datasets: datasetCells, checks: checkCells, warnings: warningCells };
const lists = {};
for (const [id, rows] of Object.entries(data)) {
  if (rows.length) lists[id] = new List(id, CELLS[id] ?? noteCells, id === "datasets" ? DATASET_ROWS : ROWS);
}

const resultChoice = document.querySelector("#checks select");
const datasetChoice = document.getElementById("only-dataset");

function chooseDataset(name) {
  Object.assign(datasetChoice, { value: name, textContent: name, hidden: !name });
  lists.checks.filter();
}

function narrowChecks(result, dataset) {
  resultChoice.value = result;
  lists.checks.search.value = "";
  chooseDataset(dataset);
  lists.checks.section.scrollIntoView();
  resultChoice.focus({ preventScroll: true });
}

if (lists.checks) {
  lists.checks.keep = (row) =>
    (!resultChoice.value || resultChoice.value.includes(row.result)) &&
    (!datasetChoice.value || datasetChoice.value === row.dataset);
  lists.checks.showAll = () => narrowChecks("", "");
  // The filter that the page opens with must not hide what someone searches for.
  lists.checks.search.addEventListener("input", () => {
    if (!resultChoice.selectedOptions[0].defaultSelected) return;
    resultChoice.value = "";
    lists.checks.filter();
  });
  lists.checks.filter();
  resultChoice.addEventListener("change", () => lists.checks.filter());
  datasetChoice.addEventListener("click", () => chooseDataset(""));
  for (const total of document.querySelectorAll("#totals button")) {
    total.addEventListener("click", () => narrowChecks(total.value, ""));
  }
}
// A browser that comes back to the page refills the filters after this script has run.
addEventListener("pageshow", () => Object.values(lists).forEach((list) => list.filter()));
