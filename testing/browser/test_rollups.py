"""The checks by owner and by the table's domain."""

from datetime import date, timedelta

from testing.browser.driver import look


def test_each_owner_and_domain_has_its_failing_checks_and_its_oldest_failure(estate):
    seen = look(
        estate,
        """seen.owners = cells("owners"); seen.domains = cells("table_domains");
        type("amount"); seen.new = cells("checks")[0][5];""",
    )

    new = seen["new"]
    old = seen["owners"][0][4]
    assert timedelta(days=10) <= date.fromisoformat(new) - date.fromisoformat(old) <= timedelta(days=11)
    assert seen["owners"][:2] == [["ann@shop.example", "3", "8", "11", old], ["bob@shop.example", "1", "0", "1", new]]
    assert [row[1:] for row in seen["owners"][2:]] == [["0", "0", "1", "\u2013"]]
    assert seen["domains"] == [["Sales", "2", "8", "11", old], ["Finance", "1", "0", "1", new]]


def test_the_address_of_an_owners_or_a_domains_view_opens_that_view(estate):
    view = """seen.fragment = location.hash;
        seen.view = ["#datasets .name", "#transitions .name", "#failing_tables .name", "#totals strong"].map(texts);"""

    for section, name in (("owners", "bob@"), ("table_domains", "Finance")):
        chosen = look(estate, f'press("#{section}", "{name}");' + view)

        assert look(estate, view, fragment=chosen["fragment"]) == chosen
        assert chosen["view"] == [
            ["shop.public.payments"],
            ["Amount is in 1.5,=2"],
            ["dwh>shop>public>payments"],
            ["1", "0", "0", "0", "0", "0"],
        ]


def test_the_checks_domain_has_no_section_when_there_is_only_one(estate, problems):
    steps = 'seen.sections = all("#domains").length;'

    assert [look(page, steps)["sections"] for page in (estate, problems)] == [0, 1]
