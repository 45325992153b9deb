import re

from constants import IntegrationConstants
from integration.config import Tuning
from integration.config.keys import known_keys
from integration.config.loading import OVERRIDES, load_tuning
from tests.support import ROOT

PAGE = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")


def documented_keys():
    section = ""
    for line in PAGE.splitlines():
        if heading := re.fullmatch(r"#+ (.*)", line):
            section = f"{heading[1]}." if heading[1].islower() else ""
        elif row := re.match(r"\| `([a-z_]+)` \|", line):
            yield section + row[1]


def test_the_reference_has_every_key_and_no_other():
    assert sorted(documented_keys()) == sorted(known_keys())


def test_the_reference_has_every_variable():
    assert [name for names in OVERRIDES.values() for name in names if f"`{name}`" not in PAGE] == []


def test_the_reference_and_the_shipped_constants_give_the_real_defaults():
    assert load_tuning(IntegrationConstants) == Tuning()
    for name, value in Tuning().model_dump().items():
        assert f"| `{name}` | {value:g} |" in PAGE
