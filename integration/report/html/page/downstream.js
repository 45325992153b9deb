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
    make("td", "subject", make("div", "name", assetLink(row)), make("div", "location", [row.type, row.location].filter(Boolean).join(" · "))),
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

/** The tone, the verdict and its reason. `assets` are the affected assets that the search finds, whatever the filters. */
function answerFor(assets, { gap, limits }) {
  if (assets.length) {
    const subject = assets.length > 1 ? `${number(assets.length)} of them use` : `“${assets[0].name}” uses`;
    return ["fail", "Yes.", `${subject} a table or column that fails or warns.${gap && ` There may be more: ${gap}`}`];
  }
  if (gap) return ["warn", "Not known.", gap];
  // The page has only the affected assets, so it cannot tell an unaffected one from a misspelt name.
  const reason = "Collibra links nothing of that name directly to a table or column that fails or warns. If it is built on a view, search for the view too.";
  return ["none", "No,", `if the name is spelt as in Collibra. ${reason} ${limits}`];
}

/** Without this, a link for someone who is not listed would look like a view in which nothing fails. */
function showUnknownOwner(chosen) {
  const note = document.getElementById("unknown-owner");
  const owner = new Map(chosen).get("owner");
  if (note) note.hidden = !owner || data.owners.some((row) => row.name === owner);
}

function showAnswer(search) {
  const answer = document.getElementById("answer");
  if (!answer) return;
  const assets = listOf("affected")?.matches ?? [];
  // Whoever finds a dataset or a check is probably asking about that, and would take a "No" to mean that it passes.
  const findsOnlyOthers = !assets.length && lists.some((list) => list.matches.length);
  answer.hidden = findsOnlyOthers || !searchWords(search).length;
  if (answer.hidden) return;
  const [tone, word, reason] = answerFor(assets, answer.dataset);
  const question = `Is a report or other asset named like “${search.trim()}” affected? `;
  answer.className = tone;
  answer.replaceChildren(question, make("strong", "", word), ` ${reason.trim()}`);
}
