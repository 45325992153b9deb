// The page's tables, each of which filters, sorts, pages and prints its own rows.

const ROWS = {
  transitions: 5, datasets: innerWidth > 960 ? 8 : 5, domains: 10, dimensions: 10, coverage: 10, owners: 10, table_domains: 10,
  failing_tables: 5, affected: 10,
};
// What a print without filters keeps of the lists in which not every row needs attention.
const NEEDS_ATTENTION = {
  datasets: (row) => row.status !== "Passing",
  checks: (row) => row.result !== "pass" || row.stale,
  changes: (row) => ["removed", "owners"].includes(row.change),
  // The first five cases of each warning.
  warnings: (row, index, rows) => rows[index - 5]?.message !== row.message,
};
const PRINTED_ROWS = { checks: 200, timelines: 200, datasets: 200, warnings: 200 };

const hasValue = (held, value) => (Array.isArray(held) ? held.includes(value) : String(held) === value);
const passing = (rows, filters) => rows.filter((row) => filters.every(([key, value]) => hasValue(row[key], value)));

/** A filtered, paginated table. Only the current page of rows is in the DOM. */
class List {
  constructor(id) {
    this.id = id;
    this.rows = data[id];
    this.search = searcher(this.rows);
    this.cells = CELLS[id] ?? detailCells;
    this.size = ROWS[id] ?? 25;
    this.section = document.getElementById(id);
    this.section.classList.toggle("unscored", this.rows.every((row) => row.score === null));
    this.count = this.part(".count.of-rows");
    this.part(".reveal").addEventListener("click", () => this.revealMatches());
    this.part(".previous").addEventListener("click", () => this.movePage(-1));
    this.part(".next").addEventListener("click", () => this.movePage(1));
    addSortButtons(id, (order) => this.sortBy(order));
  }

  part(selector) {
    return this.section.querySelector(selector);
  }

  filter({ search, chosen }) {
    const words = searchWords(search);
    const matches = (this.matches = this.search(words));
    this.applied = chosen.filter(([key]) => this.hasFilter(key));
    this.ignored = chosen.filter(([key]) => !this.hasFilter(key)).map(([key]) => FILTERS[key]);
    this.found = this.select(matches);
    this.hiddenMatches = words.length ? matches.length - this.found.length : 0;
    // The list of checks stays, to say that nothing matches.
    this.section.hidden = !matches.length && !["checks", "timelines"].includes(this.id);
    this.section.classList.toggle("unfiltered", chosen.length > 0 && !this.applied.length);
    if (this.count) this.count.textContent = [...new Set([this.found.length, this.rows.length])].map(number).join(" of ");
    this.drawFirstPage();
  }

  /** Sorts all rows once, so that a key in the search box does not sort them again. */
  sortBy(order) {
    this.sorted = sortedRows(this.rows, order);
    this.drawFirstPage();
  }

  drawFirstPage() {
    if (this.sorted) {
      const found = new Set(this.found);
      this.found = this.sorted.filter((row) => found.has(row));
    }
    this.start = 0;
    this.draw();
  }

  /** How many rows there would be if the filter `key` had this value. */
  countWith(key, value) {
    return passing(this.matches, [[key, value], ...this.applied.filter(([other]) => other !== key)]).length;
  }

  hasFilter(key) {
    return key in this.rows[0];
  }

  select(rows) {
    return passing(rows, this.applied);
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
    // A dry run is printed for its plan to be reviewed.
    const wantsAll = isFiltered || Boolean(this.part(".plan"));
    const limit = wantsAll ? 500 : (PRINTED_ROWS[this.id] ?? 25);
    const wanted = (!wantsAll && NEEDS_ATTENTION[this.id]) || (() => true);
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

/** The assets that use a failing table. They can be many, so they are listed only for a search or a table. */
class AffectedList extends List {
  filter({ search, chosen }) {
    super.filter({ search, chosen: chosen.filter(([key]) => this.hasFilter(key)) });
    if (!searchWords(search).length && !this.applied.length) this.section.hidden = true;
  }
}

const LIST_CLASSES = { datasets: DatasetList, affected: AffectedList };
