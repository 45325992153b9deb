// Turns a row of the embedded data into table cells. The other scripts follow in the same script element.
"use strict";

const RESULTS = {
  fail: { mark: "✕", word: "Fail", counted: "failing" },
  warn: { mark: "!", word: "Warn", counted: "warning" },
  none: { mark: "–", word: "No result", counted: "no result" },
  pass: { mark: "✓", word: "Pass", counted: "passing" },
};

// The result whose colour and mark each status of a dataset has.
const STATUS_RESULTS = { Failing: "fail", Warning: "warn", Incomplete: "none", Passing: "pass" };

const number = (value) => value.toLocaleString("en");

// Browsers break a line only at spaces and hyphens, and else anywhere. Names have other separators, and camel case.
const LONG_WORD = /\S{16}/;
const NAME_BREAK = /(?<=[._>/\\@:|])(?=[^\s._>/\\@:|])|(?<=\p{Ll})(?=\p{Lu})|(?<=\S)(?=\()/u;

function withBreaks(child) {
  if (typeof child !== "string" || !LONG_WORD.test(child)) return child;
  const parts = document.createDocumentFragment();
  child.split(NAME_BREAK).forEach((part, index) => parts.append(...(index ? [document.createElement("wbr")] : []), part));
  return parts;
}

// Strings are appended as text nodes, so users' text is never parsed as HTML.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean).map(withBreaks));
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

function resultCell(result, word, remark) {
  const sign = make("span", "mark", RESULTS[result].mark);
  sign.setAttribute("aria-hidden", "true");
  return make("td", `result ${result}`, sign, word, remark && make("div", "location", remark));
}

function checkCells(row) {
  return [
    resultCell(row.result, RESULTS[row.result].word, row.status),
    subjectCell(row),
    metricCell("Failed rows", row.failed),
    metricCell("Rows tested", row.loaded),
    metricCell("Passing", row.passing),
    metricCell("Failing since", row.since),
    metricCell("Last run", row.ran, row.age),
    linksCell(row),
  ];
}

/** `counts` has pairs of a result and a count. */
function tallyCell(counts, words) {
  const bar = make("div", "bar");
  bar.setAttribute("aria-hidden", "true");
  for (const [result, count] of counts) {
    bar.appendChild(make("span", `swatch ${result}`)).style.flexGrow = count;
  }
  return make("td", "tally", bar, counts.map(([result, count]) => `${number(count)} ${words(result)}`).join(", "));
}

/** A group's name, which sets the filter `key`. */
const groupNameCell = (row, key, title) => make("td", "subject", Object.assign(filterButton("name", key, row.name), { title }));

const nonZeroCounts = (row) => Object.entries(row.counts).filter(([, count]) => count);

/** The cells of a domain, dimension or dataset. */
const groupCells = (key) => (row) => {
  const counts = nonZeroCounts(row);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const basis = row.score && row.scored < total && make("div", "location", `${number(row.scored)} of ${number(total)} checks`);
  return [
    groupNameCell(row, key, "Show its checks"),
    make("td", "score", row.score, basis),
    tallyCell(counts, (result) => RESULTS[result].counted),
  ];
};

function coverageCells(row) {
  const { pass: covered, fail: uncovered } = row.counts;
  return [
    uncovered
      ? groupNameCell(row, "column_domain", "Show its uncovered columns")
      : make("td", "subject", make("bdi", "name", row.name)),
    // Rounded down, so that 100% means every column.
    make("td", "score", `${Math.floor((100 * covered) / (covered + uncovered))}%`),
    tallyCell(nonZeroCounts(row), (result) => (result === "pass" ? "covered" : "uncovered")),
  ];
}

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

function figureCells(key) {
  return (row) => [groupNameCell(row, key, "Show its checks"), ...row.figures.map(([label, text]) => metricCell(label, text))];
}

/** A check's states, as a bar and as a list. Each state is its start in seconds, followed by its result. */
function timelineCells(row) {
  const { start, end, gaps } = document.getElementById("timelines").querySelector("[data-start]").dataset;
  const results = [...Object.keys(RESULTS), "removed"];
  const states = row.states.map((state) => ({ at: Math.floor(state / 8), result: results[state % 8] }));
  const time = (at) => new Date((Number(start) + at) * 1000).toISOString().slice(0, 16).replace("T", " ");
  const word = ({ result }) => RESULTS[result]?.word ?? "Removed";
  const bar = make("div", "bar timeline");
  bar.setAttribute("aria-hidden", "true");
  bar.appendChild(make("span", "unrecorded")).style.flexGrow = states[0].at;
  states.forEach((state, index) => {
    const span = Object.assign(make("span", `swatch ${state.result}`), { title: `${word(state)} from ${time(state.at)} UTC` });
    bar.appendChild(span).style.flexGrow = Math.max(0, (states[index + 1]?.at ?? end - start) - state.at);
  });
  const position = (at) => `${100 * Math.min(1, Math.max(0, at / (end - start)))}%`;
  for (const [from, to] of JSON.parse(gaps)) {
    const gap = Object.assign(make("div", "swatch gap"), { title: `Gap between runs from ${time(from)} to ${time(to)} UTC` });
    Object.assign(bar.appendChild(gap).style, { left: position(from), right: position(end - start - to) });
  }
  const lines = states.map((state) => make("div", "", `${time(state.at)} ${word(state)}`));
  const summary = make("summary", "", states.length > 1 ? `Changes: ${number(states.length - 1)}` : "No change");
  return [
    resultCell(row.result, row.status ?? RESULTS[row.result].word, row.since && `Failing since ${row.since}`),
    subjectCell(row),
    make("td", "tally", bar, make("details", "", summary, ...lines)),
    linksCell(row),
  ];
}

const CELLS = {
  owners: figureCells("owner"),
  table_domains: figureCells("table_domain"),
  timelines: timelineCells,
  transitions: (row) => [resultCell(row.outcome, row.action), subjectCell(row), linksCell(row)],
  domains: groupCells("domain"),
  dimensions: groupCells("dimension"),
  datasets: (row) => [...groupCells("dataset")(row), resultCell(STATUS_RESULTS[row.status], row.status)],
  checks: checkCells,
  coverage: coverageCells,
  warnings: warningCells,
};
