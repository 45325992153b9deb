import pytest

from integration.config import Purpose, Tuning, load_config
from integration.errors import ConfigError

SODA = {"base_url": "https://soda.example", "api_key_id": "id", "api_key_secret": "secret"}


def load(tuning):
    return load_config({"soda": SODA, "tuning": tuning}, Purpose.TEST_SODA, environment={})


def test_the_config_overrides_the_constants_key_by_key():
    default = Tuning().batch_size
    config = load({"BATCH_SIZE": default, "max_retries": "0"}).with_tuning(Tuning(batch_size=7, cache_max_size=9))

    assert config.tuning == Tuning(batch_size=default, max_retries=0, cache_max_size=9)
    assert config.warnings == ()


@pytest.mark.parametrize(
    ("tuning", "words"),
    [
        ("fast", "tuning:\n  This is a section"),
        ({"threads": 4}, "tuning.threads:\n  Unknown key."),
        ({"batch_size": 0}, "tuning.batch_size:\n  This should be greater than or equal to 1."),
        ({"batch_size": {"checks": 5}}, "tuning.batch_size:\n  "),
        ({"batch_size": "${UNSET}"}, "tuning.batch_size:\n  The variable UNSET is not set."),
    ],
)
def test_an_invalid_tuning_section_is_an_error(tuning, words):
    with pytest.raises(ConfigError) as raised:
        load(tuning)

    assert words in str(raised.value)
