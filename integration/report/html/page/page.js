// Filters and paginates the tables. The filters are kept in the URL's fragment, such as #result=fail&q=orders.

const data = JSON.parse(document.getElementById("data").textContent);
const FILTERS = {
  result: "Result",
  stale: "Age",
  unlinked: "Link",
  domain: "Domain",
  dimension: "Dimension",
  dataset: "Dataset",
  column_domain: "Domain of critical columns",
  change: "Change",
};
const SEARCHED = [
  "name", "location", "domain", "dimension", "status", "write_status", "note", "action", "steps", "message", "case",
];
const ROWS = 25;
const GROUP_ROWS = 10;
const PRINTED_ROWS = 500;
// Unicode does not decompose these letters.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss" };

const all = (selector) => [...document.querySelectorAll(selector)];
const bar = document.getElementById("filters");
const searchBox = bar?.querySelector("input");

/** The text without letter case, accents and apostrophes. */
function folded(text) {
  const decomposed = text.replace(/['‘’‛ʼʻ′＇`´]/g, "").normalize("NFKD").toLowerCase();
  return decomposed.replace(/\p{M}/gu, "").replace(/[øłđıß]/g, (letter) => PLAIN_LETTERS[letter]);
}

function searchText(row) {
  const details = row.lines?.map((line) => line.segments?.flat().join("") ?? line);
  return folded([details, ...SEARCHED.map((key) => row[key])].flat().join("\n"));
}

function readFilters() {
  const given = new URLSearchParams(location.hash.slice(1));
  const keys = Object.keys(FILTERS).filter((key) => given.get(key));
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

/** A filtered, paginated table. Only the current page of rows is in the DOM. */
class List {
  constructor(id) {
    this.id = id;
    this.rows = data[id];
    this.cells = CELLS[id] ?? detailCells;
    this.size = this.rows[0].counts ? GROUP_ROWS : ROWS;
    this.section = document.getElementById(id);
    this.part(".reveal").addEventListener("click", () => this.revealMatches());
    this.part(".previous").addEventListener("click", () => this.movePage(-1));
    this.part(".next").addEventListener("click", () => this.movePage(1));
    addEventListener("beforeprint", () => this.draw(0, PRINTED_ROWS));
    addEventListener("afterprint", () => this.draw());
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
    this.section.hidden = !matches.length && this.id !== "checks";
    this.section.classList.toggle("unfiltered", chosen.length > 0 && !this.applied.length);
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

  draw(start = this.start, size = this.size) {
    const shown = this.found.slice(start, start + size);
    const [end, total] = [start + shown.length, this.found.length];
    const tableRows = shown.map((row, index) => make("tr", "", ...this.cells(row, shown[index - 1])));
    this.part("tbody").replaceChildren(...tableRows);
    this.part("table").hidden = !total;
    const outOf = total < this.rows.length ? ` matching, out of ${number(this.rows.length)}` : "";
    const range = (shown.length < total ? `${number(start + 1)}–${number(end)} of ` : "") + number(total) + outOf;
    const hidden = this.hiddenMatches ? ` Filters hide ${number(this.hiddenMatches)} that the search finds.` : "";
    const ignored = this.ignored.length ? ` Not filtered by: ${this.ignored.join(", ")}.` : "";
    this.part("[role=status]").textContent = `${total ? range : "Nothing matches"}.${hidden}${ignored}`;
    this.part(".pager").hidden = shown.length === this.rows.length && !ignored;
    this.part(".reveal").hidden = !hidden;
    // A disabled button would lose the focus.
    Object.assign(this.part(".previous"), { ariaDisabled: start === 0, hidden: total <= size });
    Object.assign(this.part(".next"), { ariaDisabled: end >= total, hidden: total <= size });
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
  bar.querySelector("p").textContent = labels.length ? `Filters: ${labels.join(" · ")}` : "";
  document.getElementById("totals")?.classList.toggle("unfiltered", labels.length > 0);
}

function onClick(event) {
  const anchor = event.target.closest("nav a");
  const button = event.target.closest("button[name]");
  if (anchor) {
    // Following the link would replace the filters in the fragment.
    event.preventDefault();
    goTo(anchor.hash.slice(1));
  } else if (button) {
    const wasPressed = button.ariaPressed === "true";
    setFilters({ [button.name]: wasPressed ? "" : button.value });
    if (!button.dataset.target) (bar.querySelector("button") ?? searchBox).focus();
    else if (!wasPressed) goTo(button.dataset.target);
  }
}

const lists = Object.keys(data)
  .filter((id) => data[id].length)
  .map((id) => (id === "datasets" ? new DatasetList(id) : new List(id)));
if (bar) {
  bar.hidden = false;
  // One search adds one history entry, however many keys are typed.
  searchBox.addEventListener("input", () => setFilters({ q: searchBox.value }, !readFilters().search));
  document.addEventListener("click", onClick);
  addEventListener("popstate", applyFilters);
  applyFilters();
}
