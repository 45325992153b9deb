from decimal import Decimal
from functools import reduce

import pytest
from pydantic import SecretStr, ValidationError

from integration.config import Config, Purpose, load_config
from integration.config.schema import TableSummary
from integration.config.summary_attributes import SUMMARY_ATTRIBUTES
from integration.errors import ConfigError

SODA = {"base_url": "https://soda.example", "api_key_id": "id", "api_key_secret": "secret"}


def validated(key, value):
    names = key.split(".")
    document = reduce(lambda inner, name: {name: inner}, reversed(names), value)
    return reduce(getattr, names, Config.model_validate(document))


def error_text(**sections):
    with pytest.raises(ConfigError) as raised:
        load_config({"soda": SODA, **sections}, Purpose.TEST_SODA, environment={})
    return str(raised.value)


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("owners.groups", [" YES ", "On", "y", "t", "1", 1, 1.0, True], True),
        ("owners.inherited", [" No ", "OFF", "n", "f", "0", 0, False], False),
        ("http.max_workers", [" 10 ", "1_0", "10.0", "+10", 10.0, b"10", "\uff11\uff10"], 10),
        ("http.timeout_seconds", [" 10 ", "1_0", "1e1", 10, Decimal(10)], 10.0),
        ("collibra.username", [10, b"10", " 10 "], "10"),
        ("critical_columns.value", [True, " true "], "true"),
        ("removal.on_removed", [" Keep "], "keep"),
    ],
)
def test_accepted_spellings(key, values, expected):
    assert [repr(validated(key, value)) for value in values] == [repr(expected)] * len(values)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(" a \r\n", " a "), (b"a\n", "a"), (12, "12"), (SecretStr("a\n"), "a\n"), ("a\udcff", "a\udcff")],
    ids=["text", "bytes", "number", "secret", "not UTF-8"],
)
def test_accepted_secrets(value, expected):
    assert validated("collibra.password", value).get_secret_value() == expected


@pytest.mark.parametrize("value", ["inf", float("nan"), -1, "hunter2", [1]])
def test_all_errors_are_reported_without_the_value(value):
    text = error_text(http={"max_workers": value, "timeout_seconds": value}, environment_overrides=value)

    keys = [line for line in text.splitlines() if line.startswith("config: ")]
    assert keys == ["config: http.max_workers:", "config: http.timeout_seconds:", "config: environment_overrides:"]
    assert str(value) not in text


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"http": {"max_workers": "many"}}, "http.max_workers:\n  This should be a valid integer."),
        ({"environment_overrides": "maybe"}, "environment_overrides:\n  Write true or false."),
        ({"soda": {"general": {"include_datasources": {"a": "b"}}}}, "Give a list, or values separated by commas."),
        ({"table_mapping": [{"dataset": "a"}]}, "table_mapping.0.table:\n  This is missing or empty."),
        ({"table_mapping": [{"source": "a"}]}, "0.source:\n  Unknown key. Use datasource, dataset and table."),
        ({"check_relations": [{"type": "a"}]}, "0.type:\n  Unknown key. Use attribute, relation_type and domain."),
    ],
)
def test_an_error_says_what_to_write(sections, words):
    assert words in error_text(**sections)


def test_secrets_are_not_shown():
    config = Config.model_validate({"collibra": {"password": "hunter2"}})
    with pytest.raises(ValidationError) as raised:
        Config.model_validate({"collibra": {"password": ["hunter2"]}})

    assert "hunter2" not in f"{config} {config!r} {config.collibra.password} {config.model_dump_json()} {raised.value}"


def test_every_field_has_a_description():
    schema = Config.model_json_schema()
    models = [schema, *schema["$defs"].values()]
    fields = {f"{model['title']}.{name}": field for model in models for name, field in model["properties"].items()}

    assert {"AttributeTypes.check_status_attribute", "TableMappingEntry.table"} <= fields.keys()
    assert [name for name, field in fields.items() if not field.get("description", "").endswith(".")] == []


def test_table_summary_has_a_key_for_each_summary_attribute():
    assert list(TableSummary.model_fields) == list(SUMMARY_ATTRIBUTES)
