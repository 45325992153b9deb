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

// Strings are appended as text nodes, so users' text is never parsed as HTML.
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
  const qualifier = [row.dataset, row.column].filter(Boolean).join(" · ");
  return make(
    "td",
    "subject",
    make("bdi", "name", row.name || qualifier),
    row.stale && make("span", "write-status", "Stale"),
    row.write_status && make("span", "write-status", row.write_status),
    row.name && qualifier && make("div", "location", qualifier),
  );
}

function metricCell(label, text) {
  const cell = make("td", text ? "figure" : "figure unknown", text || "–");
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
    metricCell("Last run", row.ran),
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
  name.addEventListener("click", () => filterChecks("", row.name));
  const words = counts.map(([result, count]) => `${number(count)} ${RESULTS[result].counted}`).join(", ");
  return [make("td", "subject", name), make("td", "share", bar), make("td", "tally", words)];
}

function detailCells(row) {
  const lines = make("td", "lines", ...row.lines.map((line) => make("div", "", line)));
  return [row.action && make("td", "action", row.action), subjectCell(row), lines, linksCell(row)];
}

function warningCells(row, above) {
  const repeated = above?.message === row.message;
  return [make("td", "lines", !repeated && row.message), make("td", "lines", row.case)];
}

function searchText(row) {
  const { name, dataset, column, status, write_status, action, lines, message } = row;
  const fields = [name, dataset, column, status, write_status, action, lines, message, row.case];
  return fields.flat().join("\n").toLowerCase();
}

/** A filtered, paginated table. Only the current page of rows is in the DOM. */
class List {
  constructor(id, cells, size = ROWS) {
    this.rows = data[id];
    this.cells = cells;
    this.size = size;
    this.section = document.getElementById(id);
    this.predicate = () => true;
    this.section.hidden = false;
    this.texts = this.rows.map(searchText);
    this.search = this.section.querySelector("input");
    this.search.hidden = id !== "checks" && this.rows.length <= size;
    this.search.addEventListener("input", () => this.filter());
    this.section.querySelector(".all").addEventListener("click", () => this.showAll());
    this.section.querySelector(".previous").addEventListener("click", () => this.movePage(-1));
    this.section.querySelector(".next").addEventListener("click", () => this.movePage(1));
    addEventListener("beforeprint", () => this.draw(0, PRINTED_ROWS));
    addEventListener("afterprint", () => this.draw());
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const matchesSearch = (index) => words.every((word) => this.texts[index].includes(word));
    this.found = this.rows.filter((row, index) => this.predicate(row) && matchesSearch(index));
    this.start = 0;
    this.draw();
  }

  showAll() {
    this.search.value = "";
    this.filter();
  }

  movePage(pages) {
    this.start += pages * this.size;
    this.draw();
    if (this.section.getBoundingClientRect().top < 0) this.section.scrollIntoView();
  }

  draw(start = this.start, size = this.size) {
    const shown = this.found.slice(start, start + size);
    const [end, total] = [start + shown.length, this.found.length];
    const part = (selector) => this.section.querySelector(selector);
    const tableRows = shown.map((row, index) => make("tr", "", ...this.cells(row, shown[index - 1])));
    part("tbody").replaceChildren(...tableRows);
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
  if (rows.length) lists[id] = new List(id, CELLS[id] ?? detailCells, id === "datasets" ? DATASET_ROWS : ROWS);
}

const resultChoice = document.querySelector("#checks select");
const datasetChoice = document.getElementById("only-dataset");

function chooseDataset(name) {
  Object.assign(datasetChoice, { value: name, textContent: name, hidden: !name });
  lists.checks.filter();
}

function filterChecks(result, dataset) {
  resultChoice.value = result;
  lists.checks.search.value = "";
  chooseDataset(dataset);
  lists.checks.section.scrollIntoView();
  resultChoice.focus({ preventScroll: true });
}

if (lists.checks) {
  lists.checks.predicate = (row) =>
    (!resultChoice.value || resultChoice.value.includes(row.result)) &&
    (!datasetChoice.value || datasetChoice.value === row.dataset);
  lists.checks.showAll = () => filterChecks("", "");
  // Clear the default filter when the user searches, so that it hides no match.
  lists.checks.search.addEventListener("input", () => {
    if (!resultChoice.selectedOptions[0].defaultSelected) return;
    resultChoice.value = "";
    lists.checks.filter();
  });
  lists.checks.filter();
  resultChoice.addEventListener("change", () => lists.checks.filter());
  datasetChoice.addEventListener("click", () => chooseDataset(""));
  for (const total of document.querySelectorAll("#totals button")) {
    total.addEventListener("click", () => filterChecks(total.value, ""));
  }
}
// On back navigation, the browser restores the filter inputs after this script has run.
addEventListener("pageshow", () => Object.values(lists).forEach((list) => list.filter()));
