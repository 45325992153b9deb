// Applies the filters to the lists. The filters are kept in the URL's fragment, such as #result=fail&q=orders.

const FILTERS = {
  result: "Result",
  stale: "Age",
  unlinked: "Link",
  domain: "Check's domain",
  dimension: "Dimension",
  dataset: "Dataset",
  owner: "Owner",
  table_domain: "Table's domain",
  column_domain: "Domain of critical columns",
  change: "Change",
  transition: "Transition",
  failing_table: "Uses",
};
// The list that shows a filter's results, unless it is that of the checks.
const RESULT_LISTS = {
  unlinked: "unlinked", column_domain: "uncovered", change: "changes", transition: "transitions", failing_table: "affected",
};

const bar = document.getElementById("filters");
const verdict = document.getElementById("verdict");
const printNote = document.getElementById("printed");
const searchBox = bar?.querySelector("input");
const downloadButton = document.getElementById("download");

const listOf = (id) => lists.find((list) => list.id === id);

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
  const preferred = [RESULT_LISTS[key], "affected", "checks", "timelines"].map(listOf).filter((list) => list && !list.section.hidden);
  const hasResults = (list) => list.found.length && !list.section.hidden && (!key || list.hasFilter(key));
  return [...preferred, ...lists].find(hasResults) ?? preferred[0] ?? lists[0];
}

/** The list that the bar's button saves: the one that a filter asks for, or else the first with results. */
function downloadedList() {
  const askedFor = readFilters().chosen.map(([key]) => listOf(RESULT_LISTS[key])).findLast(Boolean);
  const shown = Object.keys(FILE_NAMES).map(listOf).filter((list) => list && !list.section.hidden);
  return askedFor ?? shown.find((list) => list.found.length) ?? shown[0];
}

function showResults() {
  const list = resultList();
  // The answer to a search for a downstream asset is right under the bar.
  const answer = document.querySelector("#answer:not([hidden])");
  const section = answer && (list.id === "affected" || !list.found.length) ? answer : list.section;
  const { top } = section.getBoundingClientRect();
  if (top < bar.offsetHeight || top > innerHeight * 0.6) section.scrollIntoView();
}

/** Makes the counts above the lists those of the filtered rows. */
function updateCounts(isFiltered) {
  for (const button of all("button[aria-pressed]")) {
    const list = listOf(button.closest("#totals") ? "checks" : RESULT_LISTS[button.name]);
    const amount = button.querySelector(".amount");
    amount.dataset.whole ??= amount.textContent;
    amount.textContent = number(list.countWith(button.name, button.value));
    amount.classList.toggle("part", amount.textContent !== amount.dataset.whole);
  }
  for (const anchor of all("nav a")) {
    const list = listOf(anchor.hash.slice(1));
    const amount = anchor.querySelector(".amount");
    amount.dataset.whole ??= amount.textContent;
    amount.textContent = isFiltered && list?.count ? number(list.found.length) : amount.dataset.whole;
  }
  document.body.classList.toggle("filtered", isFiltered);
}

function updateDownloadButton() {
  const list = downloadedList();
  downloadButton.disabled = !list;
  downloadButton.title = list ? `Save the ${FILE_NAMES[list.id]} that are shown` : "";
  downloadButton.querySelector("span").textContent = list ? ` of ${FILE_NAMES[list.id]}` : "";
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
  updateCounts(labels.length > 0);
  showAnswer(search);
  showUnknownOwner(chosen);
  if (downloadButton) updateDownloadButton();
  if (!search) document.body.style.minHeight = verdict.style.minHeight = "";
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

function onClick(event) {
  const anchor = event.target.closest("nav a");
  const button = event.target.closest("button[name]");
  if (anchor) {
    // Following the link would replace the filters in the fragment.
    event.preventDefault();
    goTo(anchor.hash.slice(1));
  } else if (event.target.closest("#download")) {
    saveList(downloadedList());
  } else if (event.target.id === "clear") {
    setFilters(Object.fromEntries(["q", ...Object.keys(FILTERS)].map((key) => [key, ""])));
    // Focusing the search box would open a phone's keyboard.
    bar.focus();
  } else if (button) {
    const value = button.ariaPressed === "true" ? "" : button.value;
    // The search was for a downstream asset, whose name would hide the checks of its table.
    const endsSearch = button.matches(".more");
    setFilters({ [button.name]: value, ...(endsSearch && { q: "" }) });
    if (value) goTo(resultList(button.name).id);
    else if (!button.isConnected) (bar.querySelector("[name]") ?? bar).focus();
  }
}

/** The lists without a match are hidden, so the results are right under the bar, and the page need not follow them. */
function onSearch() {
  const barStart = document.getElementById("filters-start").getBoundingClientRect().top + scrollY;
  if (!readFilters().search && scrollY > barStart) scrollTo(0, barStart);
  // The browser would scroll a page that gets too short for its position.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  // Smaller counts can take fewer lines, which would move the search box.
  verdict.style.minHeight = `${verdict.getBoundingClientRect().height}px`;
  // One search adds one history entry, however many keys are typed.
  setFilters({ q: searchBox.value }, !readFilters().search);
}

function openLink() {
  applyFilters();
  if (bar.dataset.filters) showResults();
}

const lists = Object.keys(data)
  .filter((id) => data[id].length)
  .map((id) => new (LIST_CLASSES[id] ?? List)(id));
if (bar) {
  bar.hidden = false;
  if (downloadButton) lists.filter((list) => list.id in FILE_NAMES).forEach(addDownloadButton);
  searchBox.addEventListener("input", onSearch);
  searchBox.addEventListener("keydown", (event) => event.key === "Enter" && showResults());
  document.addEventListener("click", onClick);
  addEventListener("popstate", openLink);
  addEventListener("beforeprint", preparePrint);
  addEventListener("afterprint", () => lists.forEach((list) => list.draw()));
  openLink();
}
