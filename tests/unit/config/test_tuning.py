import pytest

from integration.config import Purpose, Tuning, load_config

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
        ("fast", "tuning:\n  Invalid, ignored. This is a section"),
        ({"threads": 4}, "tuning.threads:\n  Unknown key, ignored."),
        ({"batch_size": 0}, "tuning.batch_size:\n  Invalid, ignored. This should be greater than or equal to 1."),
        ({"batch_size": {"checks": 5}}, "tuning.batch_size:\n  Invalid, ignored."),
        ({"batch_size": "${UNSET}"}, "Invalid, ignored. The variable UNSET is not set."),
    ],
)
def test_an_invalid_tuning_section_loads_with_a_warning(tuning, words):
    config = load(tuning).with_tuning(Tuning(batch_size=7))

    (warning,) = config.warnings
    assert words in warning
    assert config.tuning.batch_size == 7
