from decimal import Decimal
from functools import reduce

import pytest
from pydantic import SecretStr, ValidationError

from integration import builtin_ids
from integration.attributes.tables import SUMMARY_ATTRIBUTES
from integration.config import Config, Purpose, load_config
from integration.config.schema import CUSTOM_KEY, TableSummary
from integration.errors import ConfigError

SODA = {"base_url": "https://soda.example", "api_key_id": "id", "api_key_secret": "secret"}


def config_with(key, value):
    return Config.model_validate(reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), value))


def validated(key, value):
    return reduce(getattr, key.split("."), config_with(key, value))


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
    [(" a \r\n", " a "), (b"a\n", "a"), (12, "12"), (SecretStr("a\n"), "a"), ("a\udcff", "a\udcff")],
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


RESULT = "collibra.attribute_types.check_evaluation_status_attribute"
COLUMN = "collibra.asset_types.column_asset_type"
CUSTOM = f"soda.attributes.{CUSTOM_KEY}"


@pytest.mark.parametrize(
    ("key", "value", "is_chosen"),
    [
        (RESULT, "Reslt", True),
        (RESULT, "01975dd9-a7b0-79fb-bb74-2c1f76402663", False),
        (RESULT, "01975DD9-A7B0-79FB-BB74-2C1F76402663", False),
        ("removal.retired_status_id", builtin_ids.OBSOLETE.id, True),
        (COLUMN, builtin_ids.MISPRINTED_COLUMN.id, False),
        (COLUMN, [builtin_ids.MISPRINTED_COLUMN.id, "Field"], True),
        (f"{CUSTOM}.description", "Descripton", True),
        (f"{CUSTOM}.description", "abc-123", False),
    ],
)
def test_a_written_value_is_chosen_unless_it_is_one_of_sodas_placeholders(key, value, is_chosen):
    assert config_with(key, value).is_chosen(key) is is_chosen


def test_a_default_is_not_chosen_even_if_its_section_is_written():
    config = config_with("removal.active_status_id", "Accepted")

    assert not config.is_chosen("removal.retired_status_id")
    assert not config.is_chosen(RESULT)


def test_the_name_of_a_custom_attribute_may_contain_a_dot():
    config = config_with(CUSTOM, {"team.name": "abc-123", "team.lead": "Lead"})

    assert [config.is_chosen(f"{CUSTOM}.team.{name}") for name in ("name", "lead")] == [False, True]
