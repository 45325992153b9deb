// Filters and paginates the tables. The filters are kept in the URL's fragment, such as #result=fail&q=orders.

const data = JSON.parse(document.getElementById("data").textContent);
const FILTERS = {
  result: "Result",
  stale: "Age",
  unlinked: "Link",
  domain: "Domain",
  dimension: "Dimension",
  dataset: "Dataset",
  owner: "Owner",
  table_domain: "Table's domain",
  column_domain: "Domain of critical columns",
  change: "Change",
};
// The list that shows a filter's results, unless it is that of the checks.
const RESULT_LISTS = { unlinked: "unlinked", column_domain: "uncovered", change: "changes" };
const SEARCHED = [
  "name", "location", "dataset", "table", "domain", "dimension", "status", "write_status", "action", "steps", "message", "case",
  "owner", "table_domain",
];
// The transitions must leave room for the datasets on the first screen.
const ROWS = { transitions: innerWidth > 960 ? 5 : 2, datasets: 8, domains: 10, dimensions: 10, coverage: 10, owners: 10, table_domains: 10 };
// What a print without filters keeps of the lists in which not every row needs attention.
const NEEDS_ATTENTION = {
  datasets: (row) => row.status !== "Passing",
  checks: (row) => row.result !== "pass" || row.stale,
  changes: (row) => ["removed", "owners"].includes(row.change),
  // The first five cases of each warning.
  warnings: (row, index, rows) => rows[index - 5]?.message !== row.message,
};
// Unicode does not decompose these letters.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss" };

const all = (selector) => [...document.querySelectorAll(selector)];
const bar = document.getElementById("filters");
const printNote = document.getElementById("printed");
const searchBox = bar?.querySelector("input");

/** The text without letter case, accents and apostrophes, and with Collibra's a>b written as Soda's a.b. */
function folded(text) {
  const decomposed = text.replace(/['‘’‛ʼʻ′＇`´]/g, "").normalize("NFKD").toLowerCase().replaceAll(">", ".");
  return decomposed.replace(/\p{M}/gu, "").replace(/[øłđıß]/g, (letter) => PLAIN_LETTERS[letter]);
}

function searchText(row) {
  const details = row.lines?.map((line) => line.segments?.flat().join("") ?? line);
  const totals = [RESULTS[row.result]?.counted, row.stale ? "stale" : "", row.unlinked ? "not linked" : ""];
  return folded([details, totals, ...SEARCHED.map((key) => row[key])].flat().join("\n"));
}

function readFilters() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = [...new Set(given.keys())].filter((key) => Object.hasOwn(FILTERS, key) && given.get(key));
  return { search: given.get("q") ?? "", chosen: keys.map((key) => [key, given.get(key)]) };
}

/** Set or, with an empty value, clear filters. */
function setFilters(changes, addsHistoryEntry = true) {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value) given.set(key, value);
    else given.delete(key);
  }
  history[addsHistoryEntry ? "pushState" : "replaceState"](null, "", `#${given}`);
  applyFilters();
}

function goTo(id) {
  if (document.getElementById(id).hidden) setFilters({ q: "" });
  const heading = document.getElementById(`${id}-title`);
  heading.scrollIntoView();
  heading.focus({ preventScroll: true });
}

/** The list with the results of the filter `key`, or else any list with results. */
function resultList(key = readFilters().chosen.at(-1)?.[0]) {
  const preferred = [RESULT_LISTS[key], "checks", "timelines"].flatMap((id) => lists.filter((list) => list.id === id));
  const hasResults = (list) => list.found.length && (!key || list.hasFilter(key));
  return [...preferred, ...lists].find(hasResults) ?? preferred[0] ?? lists[0];
}

function showResults() {
  const { section } = resultList();
  const { top } = section.getBoundingClientRect();
  if (top < bar.offsetHeight || top > innerHeight * 0.6) section.scrollIntoView();
}

/** A filtered, paginated table. Only the current page of rows is in the DOM. */
class List {
  constructor(id) {
    this.id = id;
    this.rows = data[id];
    this.cells = CELLS[id] ?? detailCells;
    this.size = ROWS[id] ?? 25;
    this.section = document.getElementById(id);
    this.section.classList.toggle("unscored", this.rows.every((row) => row.score === null));
    this.count = this.part(".count.of-rows");
    this.part(".reveal").addEventListener("click", () => this.revealMatches());
    this.part(".previous").addEventListener("click", () => this.movePage(-1));
    this.part(".next").addEventListener("click", () => this.movePage(1));
  }

  part(selector) {
    return this.section.querySelector(selector);
  }

  filter({ search, chosen }) {
    const words = folded(search).split(/\s+/).filter(Boolean);
    let matches = this.rows;
    if (words.length) {
      this.texts ??= this.rows.map(searchText);
      matches = this.rows.filter((_, index) => words.every((word) => this.texts[index].includes(word)));
    }
    this.applied = chosen.filter(([key]) => this.hasFilter(key));
    this.ignored = chosen.filter(([key]) => !this.hasFilter(key)).map(([key]) => FILTERS[key]);
    this.found = this.select(matches);
    this.hiddenMatches = words.length ? matches.length - this.found.length : 0;
    // The list of checks stays, to say that nothing matches.
    this.section.hidden = !matches.length && !["checks", "timelines"].includes(this.id);
    this.section.classList.toggle("unfiltered", chosen.length > 0 && !this.applied.length);
    if (this.count) this.count.textContent = [...new Set([this.found.length, this.rows.length])].map(number).join(" of ");
    this.start = 0;
    this.draw();
  }

  hasFilter(key) {
    return key in this.rows[0];
  }

  select(rows) {
    return rows.filter((row) => this.applied.every(([key, value]) => [row[key]].flat().map(String).includes(value)));
  }

  revealMatches() {
    setFilters(Object.fromEntries(this.applied.map(([key]) => [key, ""])));
    goTo(this.id);
  }

  movePage(pages) {
    const start = this.start + pages * this.size;
    if (start < 0 || start >= this.found.length) return;
    this.start = start;
    this.draw();
    if (this.part("h2").getBoundingClientRect().top < bar.offsetHeight) this.part("h2").scrollIntoView();
    document.activeElement.closest(".pager")?.scrollIntoView({ block: "nearest" });
  }

  /** Draws the rows to print, and says how many are left out. */
  print(isFiltered) {
    if (this.section.matches("[hidden], .unfiltered")) return null;
    const limit = isFiltered ? 500 : ["checks", "timelines", "datasets", "warnings"].includes(this.id) ? 200 : 25;
    const wanted = (!isFiltered && NEEDS_ATTENTION[this.id]) || (() => true);
    const shown = this.found.filter(wanted).slice(0, limit);
    this.draw(0, shown);
    const omitted = this.found.length - shown.length;
    return omitted && `${number(omitted)} from “${this.part("h2").firstChild.data.trim()}”`;
  }

  draw(start = this.start, shown = this.found.slice(start, start + this.size)) {
    const [end, total] = [start + shown.length, this.found.length];
    const tableRows = shown.map((row, index) => make("tr", "", ...this.cells(row, shown[index - 1])));
    this.part("tbody").replaceChildren(...tableRows);
    this.part("table").hidden = !shown.length;
    const range = shown.length < total ? `${number(start + 1)}–${number(end)} of ${number(total)}.` : "";
    const hidden = this.hiddenMatches ? ` Filters hide ${number(this.hiddenMatches)} that the search finds.` : "";
    const ignored = this.ignored.length ? ` Not filtered by: ${this.ignored.join(", ")}.` : "";
    this.part("[role=status]").textContent = `${total ? range : "Nothing matches."}${hidden}${ignored}`.trim();
    this.part(".pager").hidden = !shown.length && total > 0 || !this.part("[role=status]").textContent;
    this.part(".reveal").hidden = !hidden;
    // A disabled button would lose the focus.
    Object.assign(this.part(".previous"), { ariaDisabled: start === 0, hidden: total <= this.size });
    Object.assign(this.part(".next"), { ariaDisabled: end >= total, hidden: total <= this.size });
  }
}

/** Lists the datasets of the checks that the filters select. */
class DatasetList extends List {
  hasFilter(key) {
    return key in data.checks[0];
  }

  select(rows) {
    const names = new Set(super.select(data.checks).map((check) => check.dataset));
    return rows.filter((row) => names.has(row.name));
  }
}

function applyFilters() {
  const filters = readFilters();
  const { search, chosen } = filters;
  for (const list of lists) list.filter(filters);
  const buttons = all("button[aria-pressed]");
  const isFor = (button, [key, value]) => button.name === key && button.value === value;
  for (const button of buttons) button.ariaPressed = chosen.some((filter) => isFor(button, filter));
  const labels = chosen.map((filter) => {
    const [key, value] = filter;
    return `${FILTERS[key]}: ${buttons.find((button) => isFor(button, filter))?.dataset.label ?? value}`;
  });
  const chips = chosen.map(([key], index) => filterButton("", key, "", labels[index]));
  for (const chip of chips) chip.title = "Remove this filter";
  bar.querySelector(".choices").replaceChildren(...chips);
  searchBox.value = search;
  if (search.trim()) labels.push(`Search: ${search}`);
  bar.dataset.filters = labels.join(" · ");
  document.getElementById("clear").hidden = !labels.length;
  document.getElementById("totals")?.classList.toggle("unfiltered", labels.length > 0);
  // The bar stays on screen and grows with its filters. It must not cover what is scrolled to.
  document.documentElement.style.scrollPaddingTop = `${bar.offsetHeight + 12}px`;
}

function preparePrint() {
  const { filters } = bar.dataset;
  const omitted = lists.map((list) => list.print(Boolean(filters))).filter(Boolean);
  const scope = filters ? `Filters: ${filters}.` : "This print has the summary and what needs attention.";
  const advice = ` Rows left out: ${omitted.join(", ")}. Filter the page to print them.`;
  printNote.textContent = scope + (omitted.length ? advice : "");
}

/** The page embeds the cells of --report-csv compressed: the header, and then a row for each check. */
async function downloadChecks() {
  const bytes = Uint8Array.from(atob(document.getElementById("csv").textContent), (each) => each.charCodeAt(0));
  const [header, ...rows] = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  const found = new Set(lists.find((list) => list.id === "checks").found);
  const line = (row) => `${row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",")}\r\n`;
  const text = [header, ...rows.filter((_, index) => found.has(data.checks[index]))].map(line).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv;charset=utf-8" }));
  Object.assign(make("a"), { href, download: "checks.csv" }).click();
}

function onClick(event) {
  const anchor = event.target.closest("nav a");
  const button = event.target.closest("button[name]");
  if (anchor) {
    // Following the link would replace the filters in the fragment.
    event.preventDefault();
    goTo(anchor.hash.slice(1));
  } else if (event.target.id === "download") {
    downloadChecks();
  } else if (event.target.id === "clear") {
    setFilters(Object.fromEntries(["q", ...Object.keys(FILTERS)].map((key) => [key, ""])));
    // Focusing the search box would open a phone's keyboard.
    bar.focus();
  } else if (button) {
    const value = button.ariaPressed === "true" ? "" : button.value;
    setFilters({ [button.name]: value });
    if (value) goTo(resultList(button.name).id);
    else if (!button.isConnected) (bar.querySelector("[name]") ?? bar).focus();
  }
}

function openLink() {
  applyFilters();
  if (bar.dataset.filters) showResults();
}

const lists = Object.keys(data)
  .filter((id) => data[id].length)
  .map((id) => (id === "datasets" ? new DatasetList(id) : new List(id)));
if (bar) {
  bar.hidden = false;
  // One search adds one history entry, however many keys are typed.
  searchBox.addEventListener("input", () => {
    setFilters({ q: searchBox.value }, !readFilters().search);
    if (searchBox.value) showResults();
  });
  document.addEventListener("click", onClick);
  addEventListener("popstate", openLink);
  addEventListener("beforeprint", preparePrint);
  addEventListener("afterprint", () => lists.forEach((list) => list.draw()));
  openLink();
}
