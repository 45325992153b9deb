"""Loading a config from a file and the environment."""

from pathlib import Path

import pytest
import yaml

from integration.config import load_config
from integration.errors import ConfigError
from integration.sandbox import Sandbox, ids
from tests.support import command

SECRET = "hunter2-do-not-print"
COLLIBRA_URL = "https://collibra.example"


@pytest.fixture
def document():
    document = Sandbox().config()
    del document["environment_overrides"]
    document["collibra"]["base_url"] = COLLIBRA_URL
    document["soda"]["base_url"] = "https://soda.example/api/v1"
    return document


def load(document, save=str.encode, **environment):
    path = Path("config.yaml")
    path.write_bytes(save(yaml.safe_dump(document)))
    return load_config(path, environment=environment)


def test_a_bad_variable_is_not_blamed_on_the_file(document):
    with pytest.raises(ConfigError, match="The value comes from the variable SODA_BASE_URL"):
        load(document, SODA_BASE_URL="soda.example")


def test_an_empty_variable_counts_as_unset(document):
    config = load(document, SODA_API_KEY_SECRET="", SODA_CLOUD_API_KEY_SECRET="second choice")

    assert config.soda.api_key_secret.get_secret_value() == "second choice"


@pytest.mark.parametrize("password", ["0123", "true", "a: b # c", "null", " spaced ", "${NOT_AGAIN}", "pässwörd"])
def test_a_variable_inside_a_value_stays_text(document, password):
    document["collibra"]["password"] = "${MY_PASSWORD}"

    assert load(document, MY_PASSWORD=password).collibra.password.get_secret_value() == password


@pytest.mark.parametrize("ending", ["/", "/rest/2.0", "/rest/2.0/", " "])
def test_collibras_url_may_have_the_api_path(document, ending):
    document["collibra"]["base_url"] += ending

    assert load(document).collibra.base_url == COLLIBRA_URL


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "  \n").encode(),
        lambda text: text.replace("false", "FALSE").replace("collibra:", "Collibra:").encode(),
        lambda text: text.replace(ids.LAST_RUN_DATE, f'" {ids.LAST_RUN_DATE.upper()} "').encode(),
    ],
)
def test_a_file_as_users_save_it_gives_the_same_config(document, save):
    # Equality covers the warnings too.
    assert load(document, save) == load(document)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"collibra:\n  password: {SECRET}: x\n", "line 2"),
        (f'collibra:\n  password: "{SECRET}\n', "not valid YAML"),
        (f"collibra:\n\tpassword: {SECRET}\n", "spaces, not tabs"),
        (f"collibra:\n  password: *{SECRET}\n", "put quotes around"),
        (f"collibra:\n  password: !{SECRET} x\n", "not valid YAML"),
        (f"collibra:\n  password: !!int {SECRET}\n", "!!tag"),
        (f"collibra:\n  password: [{SECRET}]\n", "collibra.password"),
        (f"collibra:\n  password:{SECRET}\n", "This is a section"),
        (f"collibra:\n  base_url: https://me:{SECRET}@collibra.example\n", "credentials from the URL"),
        ("", "holds no settings"),
        ("a: " + "[" * 30 + "]" * 30, "levels deep"),
        ("- " * 5000, "levels deep"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(15)), "100,000"),
        ("#" * 1_000_001, "1 MB"),
        ("soda: é".encode("latin-1"), "UTF-8"),
    ],
    ids=range(15),
)
def test_a_broken_file_names_the_cause_and_no_secret(content, cause):
    Path("config.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())

    ran = command("--debug")

    assert ran.code == 2
    assert cause in ran.err
    assert SECRET not in ran.text


def test_init_asks_for_variables_as_it_reads_no_config():
    assert "This is missing. Set the variable COLLIBRA_BASE_URL." in command("--init").err
