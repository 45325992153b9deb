"""Unknown keys, variables with defaults, and validation without an environment."""

import subprocess
from pathlib import Path

import pytest

from integration.config import load_config
from integration.config.loading import check_config
from integration.config.variables import substitute
from integration.errors import ConfigError

DOMAIN = {"collibra": {"domains": {"soda_collibra_default_domain": "Soda Checks"}}}
CONNECTION = {
    "COLLIBRA_BASE_URL": "https://collibra.example",
    "COLLIBRA_TOKEN": "token",
    "SODA_BASE_URL": "https://soda.example",
    "SODA_API_KEY_ID": "id",
    "SODA_API_KEY_SECRET": "secret",
}


def load(extra, **environment):
    return load_config({**DOMAIN, **extra}, environment={**CONNECTION, **environment})


@pytest.mark.parametrize(
    ("extra", "key"),
    [
        ({"removals": {"on_removed": "retire"}}, "removals"),
        ({"Owner": {"mode": "add"}}, "owner"),
        ({"onwers": None}, "onwers"),
        ({"removal": {"on_remove": "retire"}}, "removal.on_remove"),
        ({"removal": {"onRemoved": "retire"}}, "removal.onremoved"),
        ({"removal": {"on_deleted": "retire"}}, "removal.on_deleted"),
        ({"owners": {"limit": 5}}, "owners.limit"),
        ({"owners": {"mdoe": "add"}}, "owners.mdoe"),
        ({"owners": {"max_assets": 5}}, "owners.max_assets"),
        ({"on_removed": "retire"}, "on_removed"),
        ({"removal.on_removed": "retire"}, "removal.on_removed"),
        ({"results": {"removal": {"on_removed": "retire"}}}, "results.removal"),
        ({"cleanup": {"on_removed": "retire"}}, "cleanup"),
    ],
)
def test_a_misspelt_or_misplaced_key_is_an_error(extra, key):
    with pytest.raises(ConfigError) as raised:
        load(extra)

    assert f"config: {key}:\n  Unknown key." in str(raised.value)


def test_an_unknown_key_is_only_a_warning_if_strict_is_off():
    assert "Unknown key, ignored" in load({"strict": "false", "colour": "red"}).warnings[0]
    for strict in ({}, {"strict": None}, {"strict": " Yes"}):
        with pytest.raises(ConfigError, match=r"colour:\n  Unknown key\. The nearest"):
            load({**strict, "colour": "red"})


@pytest.mark.parametrize(
    "text",
    ["${A:-x}", "${B:-x y}", "${B:-}", "${B:-${A}}", "${A:-${B}}", "${B:-${C:-x}y}z", "${B:-a:-b}}", "{${A:-x}${A}}"],
)
def test_a_default_works_as_in_a_shell(text):
    shell = subprocess.run(["/bin/sh", "-c", f'printf %s "{text}"'], env={"A": "a"}, capture_output=True, text=True)
    parts, unset = substitute(text, {"A": "a"})
    assert ("".join(parts), unset) == (shell.stdout, [])


def test_a_default_applies_to_an_empty_variable_and_can_need_another():
    extra = {"removal": {"max_assets": "${MAX:-7}"}}
    assert [load(extra, MAX=value).removal.max_assets for value in ("", "9")] == [7, 9]
    with pytest.raises(ConfigError, match="The variable OTHER is not set"):
        load({"removal": {"max_assets": "${MAX:-${OTHER}}"}})


def test_validation_needs_no_variable_and_no_file_of_the_deployment():
    document = {
        **DOMAIN,
        "soda": {"base_url": "https://${HOST}", "general": {"sync_monitors": "${FLAG}"}},
        "removal": {"max_assets": "${MAX}", "on_removed": "${HOW}"},
        "http": {"ca_bundle": "/only/in/the/pod.pem"},
        "table_mapping": [{"dataset": "a", "table": "${TABLE}"}],
        "dataset_attributes": "${MAP}",
    }
    assert check_config(document, {}).warnings == ()


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"colour": "${X}"}, "colour:\n  Unknown key"),
        ({"removal": {"max_assets": "${X}", "max_percent": 101}}, "removal.max_percent"),
        ({"removal": {"max_assets": "${X:-many}"}}, "removal.max_assets"),
        ({"table_mapping": [{"dataset": "a", "table": "b", "tabel": "${X}"}]}, "tabel"),
        ({"tuning": {"batch_size": 0}}, "tuning.batch_size"),
        ({"collibra": {}}, "soda_collibra_default_domain"),
    ],
)
def test_validation_reports_errors_beside_unset_variables(extra, message):
    with pytest.raises(ConfigError, match=message):
        check_config({**DOMAIN, **extra}, {})


def test_a_file_for_the_receiver_alone_is_valid():
    path = Path("samples.yaml")
    path.write_text("failed_rows:\n  location: samples\n")
    assert check_config(path).warnings == ()


def test_a_repeated_section_is_invalid_because_it_drops_the_first():
    path = Path("samples.yaml")
    path.write_text("failed_rows:\n  location: a\nfailed_rows:\n  location: b\n")

    with pytest.raises(ConfigError, match="line 3 repeats the key of line 1"):
        check_config(path)
