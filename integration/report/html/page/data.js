// Reads the embedded rows, and fills in the values that the page stores only once.

const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector) => [...document.querySelectorAll(selector)];

/** Gives the filter `key` to each row that is about datasets. `groups` list the positions of their datasets. */
function inheritFromDatasets(key, groups) {
  const byDataset = new Map(data.datasets.map((dataset) => [dataset.name, []]));
  for (const group of groups) {
    for (const position of group.members) byDataset.get(data.datasets[position].name).push(group.name);
  }
  const none = [];
  const valuesOf = (name) => byDataset.get(name) ?? none;
  const union = (names) => (names.length === 1 ? valuesOf(names[0]) : [...new Set(names.flatMap(valuesOf))]);
  for (const rows of Object.values(data).filter((rows) => rows.length && "dataset" in rows[0])) {
    for (const row of rows) row[key] ??= Array.isArray(row.dataset) ? union(row.dataset) : valuesOf(row.dataset);
  }
}

if (data.datasets) {
  inheritFromDatasets("owner", data.owners);
  inheritFromDatasets("table_domain", data.table_domains);
}
for (const asset of data.affected ?? []) {
  asset.uses = asset.uses.map(([position, ...columns]) => ({ table: data.failing_tables[position], columns }));
  asset.failing_table = asset.uses.map(({ table }) => table.name);
}
