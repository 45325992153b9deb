// Sorts a list by the column whose heading is pressed.

const collator = new Intl.Collator("en", { numeric: true });
const numeric = (text) => (text ? parseFloat(text.replaceAll(",", "")) : null);

// A sort's first direction puts the worst first: low scores, high counts and old dates.
const ascending = (value) => ({ value, direction: 1 });
const descending = (value) => ({ value, direction: -1 });
const figure = (label) => (row) => row.figures.find(([each]) => each === label)[1] || null;

const BY_NAME = ascending((row) => row.name);
const GROUP_SORTS = {
  Dataset: BY_NAME,
  Domain: BY_NAME,
  Dimension: BY_NAME,
  Score: ascending((row) => numeric(row.score)),
  Checks: descending((row) => row.counts.fail),
  Status: ascending((row) => Object.keys(STATUS_RESULTS).indexOf(row.status)),
};
const COUNTED = ["Failing", "Warning", "Checks", "At start", "Started", "Fixed", "Removed", "At end"];
const FIGURE_SORTS = {
  Owner: BY_NAME,
  Domain: BY_NAME,
  ...Object.fromEntries(COUNTED.map((label) => [label, descending((row) => numeric(figure(label)(row)))])),
  ...Object.fromEntries(["Oldest failure", "Oldest"].map((label) => [label, ascending(figure(label))])),
};
// By list, and then by the column's heading.
const SORTS = {
  datasets: GROUP_SORTS,
  domains: GROUP_SORTS,
  dimensions: GROUP_SORTS,
  owners: FIGURE_SORTS,
  table_domains: FIGURE_SORTS,
  coverage: { Domain: BY_NAME, Coverage: ascending(({ counts }) => counts.pass / (counts.pass + counts.fail)) },
  checks: {
    Result: ascending((row) => Object.keys(RESULTS).indexOf(row.result)),
    Check: BY_NAME,
    "Failed rows": descending((row) => numeric(row.failed)),
    "Rows tested": descending((row) => numeric(row.loaded)),
    Passing: ascending((row) => numeric(row.passing)),
    "Failing since": ascending((row) => row.since),
    "Last run": ascending((row) => row.ran),
  },
};

/** Rows without a value come last in both directions. */
function sortedRows(rows, { value, direction }) {
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  return rows
    .map((row) => [value(row), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : direction * compare(a, b)))
    .map(([, row]) => row);
}

/** Turns the headings of a list's sortable columns into buttons. A second press reverses the order. */
function addSortButtons(id, onSort) {
  const headings = all(`#${id} th`).filter((heading) => SORTS[id]?.[heading.textContent]);
  for (const heading of headings) {
    const { value, direction: first } = SORTS[id][heading.textContent];
    const button = Object.assign(make("button", "sort", heading.textContent), { type: "button", title: "Sort by this column" });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const direction = { ascending: -1, descending: 1 }[heading.getAttribute("aria-sort")] ?? first;
      for (const each of headings) each.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      onSort({ value, direction });
    });
  }
}
