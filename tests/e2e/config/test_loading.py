"""The config file and the environment, as the command sees them."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from integration.api import run_sync
from integration.cli import main
from integration.errors import ConfigError
from integration.sandbox import ids
from tests.support import CUSTOM_MAPPING, ROOT, command


@pytest.fixture
def one_check(soda, collibra):
    dataset = soda.add_dataset("orders", attributes={"rulebook": "Sales", "collibra_sync": True})
    soda.add_check(dataset, "Has rows", attributes={"description": "Never empty."})
    collibra.catalog_tables(soda)


def without_credentials(tool):
    del tool.config["environment_overrides"]
    tool.config["collibra"].update(base_url="http://127.0.0.1:9", username="wrong", password="wrong")
    tool.config["soda"].update(api_key_id="wrong", api_key_secret="wrong")


def variables(sandbox):
    return {
        "SODA_API_KEY_ID": sandbox.soda.api_key_id,
        "SODA_API_KEY_SECRET": sandbox.soda.api_key_secret,
        "COLLIBRA_BASE_URL": sandbox.collibra_url,
        "COLLIBRA_USERNAME": sandbox.collibra.username,
        "COLLIBRA_PASSWORD": sandbox.collibra.password,
    }


def export(monkeypatch, values):
    for name, value in values.items():
        monkeypatch.setenv(name, value)


def test_variables_override_the_file(tool, sandbox, monkeypatch):
    without_credentials(tool)
    export(monkeypatch, {**variables(sandbox), "SODA_CLOUD_API_KEY_ID": "lower", "SODA_CLOUD_API_KEY_SECRET": "lower"})

    assert tool.command().code == 0


def test_a_dotenv_file_from_windows_fills_only_unset_variables(tool, sandbox, monkeypatch):
    without_credentials(tool)
    lines = [f"{name}={value}" for name, value in {**variables(sandbox), "COLLIBRA_PASSWORD": "outdated"}.items()]
    Path(".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    export(monkeypatch, {"COLLIBRA_PASSWORD": sandbox.collibra.password, "COLLIBRA_USERNAME": ""})

    assert tool.command().code == 0


def test_an_unreadable_dotenv_file_is_named_and_still_reported(tool):
    Path(".env").write_bytes("COLLIBRA_PASSWORD=é".encode("latin-1"))

    ran = tool.command("--report-json", "report.json")

    assert (ran.code, ".env is not UTF-8" in ran.err) == (2, True)
    assert json.loads(Path("report.json").read_text())["exit_code"] == 2


def test_a_password_with_special_characters_signs_in(tool, collibra, monkeypatch):
    collibra.password = " pässwörd: 0123 # "
    monkeypatch.setenv("MY_PASSWORD", collibra.password)
    tool.set("collibra.password", "${MY_PASSWORD}")

    assert tool.command().code == 0


def test_the_config_is_found_by_flag_then_variable_then_working_folder_then_home(tool, monkeypatch, tmp_path, capsys):
    good, home = tool.config_file(), tmp_path / "home"
    home.mkdir()
    assert "No config" in command().err
    shutil.copy(good, home / "config.yaml")
    assert main([], home=home) == 0
    Path("config.yaml").write_text("nonsense")
    assert main([], home=home) == 2
    monkeypatch.setenv("SODA_COLLIBRA_CONFIG", str(good))
    assert command().code == 0
    assert command("-c", "config.yaml").code == 2


def test_the_debug_variable_acts_as_the_flag(tool, monkeypatch):
    assert "DEBUG" not in tool.command().err
    monkeypatch.setenv("SODA_COLLIBRA_DEBUG", "true")
    assert "DEBUG" in tool.command().err


def test_the_shipped_config_needs_only_variables_and_a_domain(tool, sandbox, monkeypatch, one_check):
    config = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    config["soda"]["base_url"] = sandbox.soda_url
    config["collibra"]["domains"]["soda_collibra_default_domain"] = ids.DEFAULT_DOMAIN
    tool.config = config
    export(monkeypatch, variables(sandbox))

    ran = tool.command()

    assert (ran.code, "WARNING" in ran.err) == (0, False)
    assert tool.values("Has rows", ids.RESULT) == [True]


@pytest.mark.parametrize("form", [json.dumps, dict])
def test_the_mappings_are_json_strings_or_yaml_maps(tool, one_check, form):
    tool.set("collibra.domains.soda_collibra_domain_mapping", form({"Sales": ids.SALES_DOMAIN}))
    tool.set(CUSTOM_MAPPING, form({"description": ids.SODA_STATUS}))

    assert tool.command().code == 0
    assert tool.asset("Has rows").domain_id == ids.SALES_DOMAIN
    assert tool.values("Has rows", ids.SODA_STATUS) == ["Never empty."]


def test_a_custom_mapping_that_is_left_out_maps_the_description_and_an_empty_one_nothing(tool, one_check):
    tool.set(CUSTOM_MAPPING, "")
    tool.sync()
    assert tool.values("Has rows", ids.DESCRIPTION) == []

    del tool.config["soda"]["attributes"]
    tool.sync()
    assert tool.values("Has rows", ids.DESCRIPTION) == ["Never empty."]


def test_all_errors_come_at_once_each_with_its_key_and_before_any_request(tool, sandbox):
    errors = {
        "collibra.base_url": ("collibra.example", "starts with https://"),
        "collibra.password": ("", "COLLIBRA_PASSWORD"),
        "collibra.general.passing_fraction_scale": ("ratio", "'fraction' or 'percent'"),
        "collibra.domains.soda_collibra_domain_mapping": ("{'Sales': 1", "not valid JSON"),
        "soda.general.sync_monitors": ("maybe", "true or false"),
        "rejects.location": ("${NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE is not set"),
        "http.max_workers": (0, "greater than or equal to 1"),
        "http.ca_bundle": ("absent.pem", "no file absent.pem"),
    }
    for key, (value, _) in errors.items():
        tool.set(key, value)

    ran = tool.command()

    assert (ran.code, ran.out, sandbox.requests) == (2, "", [])
    for key, (_, hint) in errors.items():
        assert hint in ran.err.split(f"{key}:\n")[1].splitlines()[0]


@pytest.mark.parametrize(("strict", "code"), [(None, 2), (False, 0)])
def test_an_unknown_key_is_named_with_the_nearest_known_one(tool, strict, code):
    tool.set("strict", strict)
    tool.set("soda.general.sync_monitor", False)
    tool.set("collibra.attribute_types.collira_row_count_attribute", "anything")

    ran = tool.command()

    assert (ran.code, bool(tool.sandbox.requests)) == (code, code == 0)
    assert ran.err.count("Unknown key") == 1
    assert "The nearest known one is soda.general.sync_monitors." in ran.err


def test_a_bad_constant_is_named(tool):
    class Constants:
        DEFAULT_PAGE_SIZE = 5000

    ran = tool.command(constants=Constants)

    assert ran.code == 2
    assert "constants.py: DEFAULT_PAGE_SIZE" in ran.err


def test_from_python_a_bad_config_raises_with_its_errors():
    with pytest.raises(ConfigError) as raised:
        run_sync({"soda": {"base_url": "http://127.0.0.1:9"}})

    assert len(raised.value.faults) == 6
