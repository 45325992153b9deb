import pytest

from integration.collibra.model import Domain, Metamodel, RelationType
from integration.collibra.resolve.references import find_reference
from integration.collibra.values import AttributeType

UUID = "01970000-0000-7000-8000-00000000c620"
MODEL = Metamodel(
    asset_types={"table": "Tabelle", "view": "Database View", "custom": "DatabaseView", "odd": UUID},
    attribute_types={"score": AttributeType(id="score", name="Data Quality Score", kind="Numeric")},
    relation_types={"governs": RelationType("governs", "Rule governs Column", "rule", "column")},
    roles={"role": "Größe"},
    statuses={"status": "Obsolete"},
    domains={
        "eu": Domain("Soda Checks", "", "Europe"),
        "us": Domain("soda checks", "", "America"),
        "old": Domain("Old Soda Checks", "", "Europe"),
        "arrow": Domain("Raw > Clean", "", "Europe"),
    },
    public_ids={"table": "TableType", "view": "DatabaseView", "score": "DataQualityScore"},
)


@pytest.mark.parametrize(
    ("kind", "reference", "candidates"),
    [
        ("asset type", "table", ["table"]),
        ("asset type", "tabletype", ["table"]),
        ("asset type", "TABELLE", ["table"]),
        ("asset type", "databaseview", ["custom", "view"]),
        ("asset type", "Tab", []),
        ("asset type", "", []),
        ("asset type", UUID, []),
        ("asset type", "DataQualityScore", []),
        ("attribute type", "DataQualityScore", ["score"]),
        ("attribute type", "data quality score", ["score"]),
        ("relation type", "rule governs column", ["governs"]),
        ("relation type", "governs column", []),
        ("role", "GRÖSSE", ["role"]),
        ("status", "obsolete", ["status"]),
        ("domain", "Soda Checks", ["eu", "us"]),
        ("domain", "europe>soda checks", ["eu"]),
        ("domain", "America > Soda Checks", ["us"]),
        ("domain", "Asia>Soda Checks", []),
        ("domain", "Europe>", []),
        ("domain", "raw > clean", ["arrow"]),
        ("domain", "Europe>Raw > Clean", ["arrow"]),
    ],
)
def test_a_reference_has_an_id_only_if_it_fits_exactly_one_resource(kind, reference, candidates):
    found = find_reference(MODEL, kind, reference)
    assert list(found.candidates) == candidates
    assert (found.id, bool(found.error)) == ((candidates[0], False) if len(candidates) == 1 else ("", True))


def test_an_ambiguous_name_lists_the_candidates():
    assert (
        '"Europe>Soda Checks" (eu), "America>soda checks" (us)' in find_reference(MODEL, "domain", "soda checks").error
    )


def test_the_domains_are_read_once_however_many_are_looked_up():
    reads = []

    class Counted(dict):
        def items(self):
            reads.append(None)
            return super().items()

    model = Metamodel(domains=Counted({f"id-{each}": Domain(f"Rules {each}", "", "Europe") for each in range(50)}))

    assert [find_reference(model, "domain", f"rules {each}").id for each in range(50)] == list(model.domains)
    assert len(reads) <= 2
