import pytest

from testing.deploy import literal_secrets
from testing.deploy.manifests import STATE_HOME
from tests.support import ROOT


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("collibra: {password: hunter2}", "collibra.password"),
        ("Soda: {API_KEY_SECRET: 'hunter2${X}'}", "soda.api_key_secret"),
        ("failed_rows: {token: hunter2}", "failed_rows.token"),
        ("notify: [{url: '${A}'}, {URL: 'slack://hunter2'}]", "notify.url"),
        ("history: {url: 'postgresql://sync:hunter2@db.example/history'}", "history.url"),
        ("notify: ['slack://hunter2']", "notify"),
        ("collibra: {password: hunter2", "not valid YAML"),
    ],
)
def test_a_secret_in_the_config_stops_the_build_unseen(tmp_path, text, key):
    (tmp_path / "config.yaml").write_text(text)
    error = literal_secrets.main(tmp_path / "config.yaml")
    assert key in error
    assert "hunter2" not in error


def test_a_notify_url_may_be_a_variable():
    assert list(literal_secrets.literal_secrets({"notify": [{"url": "${SMTP_URL}", "roles": ["Owner"]}]})) == []


def test_the_shipped_config_holds_no_secret():
    assert literal_secrets.main(ROOT / "config.yaml") is None


def test_the_image_has_the_state_folder_that_the_manifest_rules_assume():
    assert f" XDG_STATE_HOME={STATE_HOME}\n" in (ROOT / "Dockerfile").read_text()
