// Shows what uses a failing table, and answers whether an asset that is searched for does.

const OWNERS_SHOWN = 5;
const TABLES_SHOWN = 10;

function assetLink({ name, collibra }) {
  if (!collibra) return make("bdi", "", name);
  return Object.assign(make("a", "", make("bdi", "", name)), { href: collibra, target: "_blank", rel: "noopener noreferrer" });
}

function ownersLine({ owner }) {
  const named = withoutPlaceholders([owner]);
  const more = named.length > OWNERS_SHOWN ? ` and ${number(named.length - OWNERS_SHOWN)} more` : "";
  const text = `${named.length > 1 ? "Owners" : "Owner"}: ${named.slice(0, OWNERS_SHOWN).join(", ")}${more}`;
  return make("div", "location", named.length ? text : "No owner");
}

function useElement({ table, columns }) {
  const used = columns.length > 0 && make("div", "location", `Failing columns that it uses: ${columns.join(", ")}`);
  const checks = table.dataset.map((name) => make("div", "", filterButton("more", "dataset", name, `Checks of ${name}`)));
  return make("div", "use", assetLink(table), used, ownersLine(table), ...checks);
}

CELLS.affected = (row) => {
  const uses = row.uses.map(useElement);
  const rest = uses.splice(TABLES_SHOWN);
  return [
    make("td", "subject", make("div", "name", assetLink(row)), make("div", "location", row.type)),
    make("td", "", ...uses, rest.length > 0 && make("details", "", make("summary", "", `${number(rest.length)} more`), ...rest)),
  ];
};

CELLS.failing_tables = (row) => {
  const examples = row.examples.map((position) => data.affected[position]);
  const more = row.count - examples.length;
  return [
    make("td", "subject", make("div", "name", assetLink(row)), ownersLine(row)),
    metricCell("Assets", number(row.count)),
    make(
      "td",
      "",
      ...examples.map((asset) => make("div", "", assetLink(asset), " ", make("span", "location", asset.type))),
      more > 0 && filterButton("more", "failing_table", row.name, `and ${number(more)} more`),
    ),
  ];
};

/** `count` is the number of affected assets that the search finds, whatever the filters. */
function showAnswer(search, count) {
  const answer = document.getElementById("answer");
  if (!answer) return;
  const { gap, limits } = answer.dataset;
  const named = `named like “${search.trim()}”`;
  let parts = ["pass", "No.", `No report or other asset ${named} directly uses a failing table or column. ${limits}`];
  if (count) {
    const subject = count > 1 ? `${number(count)} assets ${named} use` : `1 asset ${named} uses`;
    parts = ["fail", "Yes.", `${subject} a failing table.${gap && ` There may be more: ${gap}`}`];
  } else if (gap) {
    parts = ["none", "Not known.", gap];
  }
  const [tone, verdict, reason] = parts;
  answer.className = tone;
  answer.hidden = !searchWords(search).length;
  answer.replaceChildren("Affected by a failure? ", make("strong", "", verdict), ` ${reason.trim()}`);
}
