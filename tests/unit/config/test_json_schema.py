"""The shipped JSON Schema, as an independent validator reads it."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from integration.config import Config
from integration.config.json_schema import SCHEMA_FILE, schema_text
from integration.config.loading import check_config
from integration.errors import ConfigError
from integration.sandbox import Sandbox, shop
from tests.support import ROOT

SHIPPED = (ROOT / "integration" / "config" / SCHEMA_FILE).read_text(encoding="utf-8")
VALIDATOR = Draft7Validator(json.loads(SHIPPED))


def errors(document):
    return [error.message for error in VALIDATOR.iter_errors(document)]


def loader_accepts(document):
    try:
        check_config({"collibra": {"domains": {"soda_collibra_default_domain": "a"}}, **document}, {})
    except ConfigError:
        return False
    return True


def test_the_shipped_schema_is_current():
    assert schema_text() == SHIPPED, f"Run: python main.py --print-schema > integration/config/{SCHEMA_FILE}"
    Draft7Validator.check_schema(VALIDATOR.schema)


def test_the_shipped_and_the_sandbox_configs_are_accepted():
    sandbox = Sandbox()
    files = [yaml.safe_load((ROOT / name).read_text()) for name in ("config.yaml", "k8s/config.yaml")]
    for document in [*files, sandbox.config(), sandbox.rule_config(), shop.config(sandbox), shop.demo_config(sandbox)]:
        assert errors(document) == []


def test_the_examples_in_the_docs_are_accepted():
    pages = "\n".join(page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    blocks = [yaml.safe_load(text) for text in re.findall(r"(?s)```yaml\n(.*?)```", pages)]
    configs = [block for block in blocks if set(block) & set(Config.model_fields)]
    assert len(configs) >= 10
    assert [error for each in configs for error in errors(each)] == []


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("soda: {general: {include_datasources: 'a, b', exclude_datasources: [c, 1]}}", True),
        ("""dataset_attributes: '{"status": "state"}'""", True),
        ("failed_rows: {exclude_columns: {a: 'b, c', d: [e]}, token: 123}", True),
        ("removal: {max_assets: '${MAX}', max_percent: '${P:-2.5}', on_removed: '${HOW:-keep}'}", True),
        ("{strict: '${STRICT}', environment_overrides: 'No', http: {max_workers: '4'}}", True),
        ("{removal: , owners: '', http: {max_workers: ''}, results: {stale_after_days: }, table_mapping: }", True),
        ("{removal: {on_removed: Retire}, owners: {mode: ADD}}", True),
        ("table_mapping: [{dataset: a, table: none}]", True),
        ("removals: {on_removed: retire}", False),
        ("removal: {on_remove: retire}", False),
        ("removal: {on_removed: retired}", False),
        ("removal: retire", False),
        ("removal: {max_assets: many}", False),
        ("removal: {max_percent: 101}", False),
        ("owners: {max_changes: -1}", False),
        ("strict: ture", False),
        ("dataset_attributes: status", False),
        ("table_mapping: [{dataset: a}]", False),
        ("table_mapping: [{dataset: a, table: b, source: c}]", False),
    ],
)
def test_the_schema_and_the_loader_agree(text, valid):
    document = yaml.safe_load(text)
    assert (not errors(document), loader_accepts(document)) == (valid, valid)
