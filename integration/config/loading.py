"""Builds a Config from a file and the environment, and reports all validation errors at once."""

import os
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from integration.config.fields import MISSING_OR_EMPTY, Section
from integration.config.keys import nearest_key, subsection
from integration.config.schema import Collibra, Config, Tuning, error_message
from integration.config.variables import VARIABLE, substitute
from integration.config.yaml_file import MAX_CHARACTERS, read_yaml
from integration.errors import ConfigError

DEFAULT_CONFIG = "config.yaml"
# The first variable that is set overrides the value in the file.
OVERRIDES = {
    "soda.base_url": ("SODA_BASE_URL",),
    "soda.api_key_id": ("SODA_API_KEY_ID", "SODA_CLOUD_API_KEY_ID"),
    "soda.api_key_secret": ("SODA_API_KEY_SECRET", "SODA_CLOUD_API_KEY_SECRET"),
    "collibra.base_url": ("COLLIBRA_BASE_URL",),
    "collibra.username": ("COLLIBRA_USERNAME",),
    "collibra.password": ("COLLIBRA_PASSWORD",),
    "collibra.client_id": ("COLLIBRA_CLIENT_ID",),
    "collibra.client_secret": ("COLLIBRA_CLIENT_SECRET",),
    "collibra.token": ("COLLIBRA_TOKEN",),
    "failed_rows.token": ("FAILED_ROWS_TOKEN",),
    "history.url": ("SODA_COLLIBRA_HISTORY_URL",),
}
_SODA_CONNECTION_KEYS = ("soda.base_url", "soda.api_key_id", "soda.api_key_secret")
_DEFAULT_DOMAIN = "collibra.domains.soda_collibra_default_domain"
_DOMAIN_MAPPING = "collibra.domains.soda_collibra_domain_mapping"
_OWNER_KEYS = ("owners", "collibra.responsibilities")
# Each of these keys needs the other one.
_NEEDED_KEYS = {
    "critical_columns.attribute_type": "critical_columns.value",
    "critical_columns.value": "critical_columns.attribute_type",
    "critical_columns.asset_type": "critical_columns.relation_type",
}
# By pydantic's error type, where its own message does not say what to write.
_MESSAGES = {
    "bool_parsing": "Write true or false",
    "bool_type": "Write true or false",
    "int_parsing_size": "This number is too large",
    "missing": MISSING_OR_EMPTY,
    "tuple_type": "Give a list, or values separated by commas",
}
_MAX_KEY_HINTS = 100
# For these, an empty value means "none" and not "the default".
_EMPTY_MEANS_NONE = ("soda.attributes.custom_attributes_mapping", "soda.attributes.soda_dimension_attribute_name")


class Purpose(Enum):
    """What a command does. It reads only the sections that it needs."""

    SYNC = "sync"
    PUBLISH = "publish"
    TEST_SODA = "test-soda"
    TEST_COLLIBRA = "test-collibra"
    TEST_NOTIFY = "test-notify"
    HISTORY = "history"
    INIT = "init"
    SAMPLES = "samples"
    VALIDATE = "validate"


_IGNORED = {
    Purpose.PUBLISH: (*_SODA_CONNECTION_KEYS, *_OWNER_KEYS, "dataset_attributes"),
    Purpose.TEST_SODA: ("collibra", "removal", "rejects", "owners", "failed_rows", "notify"),
    Purpose.TEST_COLLIBRA: (*_SODA_CONNECTION_KEYS, "soda.general", "rejects", "failed_rows", "notify"),
    Purpose.TEST_NOTIFY: tuple(Config.model_fields.keys() - {"notify", "http", "strict"}),
    Purpose.HISTORY: (
        *(Config.model_fields.keys() - {"collibra", "history", "csv_separator", "strict", "environment_overrides"}),
        *(f"collibra.{name}" for name in Collibra.model_fields if name != "base_url"),
    ),
    Purpose.SAMPLES: ("collibra", "soda", "http", "removal", "rejects", "owners", "dataset_attributes", "notify"),
}


def load_config(
    source: str | os.PathLike[str] | Mapping[str, Any],
    purpose: Purpose = Purpose.SYNC,
    environment: Mapping[str, str] | None = None,
) -> Config:
    reader = _Reader(purpose, os.environ if environment is None else environment)
    if isinstance(source, Mapping):
        origin = "environment" if purpose is Purpose.INIT else "config"
        return reader.config(origin, source)
    return reader.config(str(source), read_yaml(Path(source), reader.warnings))


def check_config(
    source: str | os.PathLike[str] | Mapping[str, Any], environment: Mapping[str, str] | None = None
) -> Config:
    """Raise ConfigError if the config is invalid. An unknown key is an error, and an unset variable is not."""
    return load_config(source, Purpose.VALIDATE, environment)


def named_config(given: str | os.PathLike[str] | None) -> str | os.PathLike[str]:
    """Return the config path from the caller or the environment, or an empty string if neither gives one."""
    return given or os.environ.get("SODA_COLLIBRA_CONFIG", "").strip()


def default_configs(home: Path | None) -> list[Path]:
    return [Path(DEFAULT_CONFIG), *([home / DEFAULT_CONFIG] if home else [])]


def find_config(given: str | os.PathLike[str] | None, home: Path | None = None) -> Path:
    if named := named_config(given):
        return Path(named)
    candidates = default_configs(home)
    for candidate in candidates:
        if candidate.exists():
            return candidate
    searched = " and ".join(dict.fromkeys(str(candidate.resolve()) for candidate in candidates))
    raise ConfigError(f"No config: looked at --config, SODA_COLLIBRA_CONFIG and {searched}. --init writes one.")


def load_tuning(constants: object) -> Tuning:
    values = {
        name: getattr(constants, name.upper()) for name in Tuning.model_fields if hasattr(constants, name.upper())
    }
    try:
        return Tuning.model_validate(values)
    except ValidationError as error:
        raise ConfigError(error_message("constants.py", key.upper(), text) for key, text in _messages(error)) from None


def _messages(error: ValidationError, skip_variables: bool = False) -> Iterator[tuple[str, str]]:
    """Yield the dotted key and the message of each error. No message quotes the value, since it may be a secret."""
    for detail in error.errors():
        path = list(map(str, detail["loc"]))
        if detail["type"] == "extra_forbidden":
            path[-1] = _shown_key(path[-1])
            entry = get_args(Config.model_fields[str(detail["loc"][0])].annotation)[0]
            *others, last = entry.model_fields
            text = f"Unknown key. Use {', '.join(others)} and {last}"
        elif skip_variables and isinstance(detail["input"], str) and VARIABLE.search(detail["input"]):
            continue
        else:
            text = _MESSAGES.get(detail["type"], detail["msg"]).removeprefix("Value error, ")
            text = text.replace("Input should", "This should").partition(", unable to parse")[0]
        yield ".".join(path), f"{text}."


def _shown_key(name: str) -> str:
    """YAML parses `password:secret`, without a space, as one key. Cut it so that the secret is not shown."""
    return re.split(r"[^\w.-]", name)[0]


class _Reader:
    def __init__(self, purpose: Purpose, environment: Mapping[str, str]) -> None:
        self.warnings: list[str] = []
        self._purpose = purpose
        self._only_validates = purpose is Purpose.VALIDATE
        self._uses_history = purpose in (Purpose.SYNC, Purpose.PUBLISH, Purpose.HISTORY)
        self._ignored = _IGNORED.get(purpose, ())
        self._environment = {name: value for name, value in environment.items() if value.strip()}
        self._values: dict[str, Any] = {}
        self._errors: dict[str, str] = {}
        self._override_hints: dict[str, str] = {}
        self._unset: dict[str, str] = {}
        self._unknown: list[str] = []
        self._characters = 0
        self._key_hints = 0

    def config(self, origin: str, document: Mapping[Any, Any]) -> Config:
        if self._purpose is Purpose.PUBLISH and any(str(key).strip().lower() == "critical_columns" for key in document):
            # The coverage report names owners.
            self._ignored = tuple(key for key in self._ignored if key not in _OWNER_KEYS)
        self._collect(Config, document, "")
        if not self._only_validates:
            # These depend on the machine that runs the sync.
            self._apply_overrides()
            self._check_ca_bundle()
        self._check_required()
        self._check_write_back_targets()
        config = self._validate()
        # A misspelt key may be the setting that keeps private rows out of storage, so samples are always strict.
        strict = self._purpose in (Purpose.VALIDATE, Purpose.SAMPLES) or self._flag("strict")
        label = "Unknown key." if strict else "Unknown key, ignored."
        unknown = [error_message(origin, key, label + self._key_hint(key)) for key in self._unknown]
        # The warnings are about repeated keys, whose first value is ignored just as an unknown key is.
        if self._errors or (strict and (unknown or self.warnings)):
            errors = [error_message(origin, key, text) for key, text in self._errors.items()]
            raise ConfigError(errors + self.warnings + unknown)
        return config.with_origin(origin, self.warnings + unknown)

    def _flag(self, key: str) -> bool | None:
        """Read a top-level flag even if other keys are invalid. None if it is invalid itself."""
        try:
            return bool(getattr(Config.model_validate(self._nested([key] if key in self._values else [])), key))
        except ValidationError:
            return None

    def _collect(self, section: type[Section], document: Mapping[Any, Any], prefix: str) -> None:
        """Flatten the document to dotted keys."""
        seen: set[str] = set()
        for written, value in document.items():
            name = str(written).strip().lower()
            key = prefix + name
            if key in self._ignored:
                continue
            if name not in section.model_fields:
                self._unknown.append(prefix + _shown_key(name))
            elif name in seen:
                self._errors[key] = "This key is given twice, in different letter case. Keep one."
            elif (inner := subsection(section, name)) is None:
                self._set_value(key, self._expand(key, value))
            elif isinstance(value, Mapping):
                self._collect(inner, value, f"{key}.")
            elif value not in (None, ""):
                self._errors[key] = "This is a section: put its keys on indented lines below it."
            seen.add(name)

    def _key_hint(self, key: str) -> str:
        # Each hint takes milliseconds, and a file that is not a config can have tens of thousands of keys.
        self._key_hints += 1
        if self._key_hints > _MAX_KEY_HINTS:
            return ""
        return f" The nearest known one is {nearest_key(key)}."

    def _set_value(self, key: str, value: Any) -> None:
        if value is not None and str(value).strip():
            self._values[key] = value
        elif key.startswith(_EMPTY_MEANS_NONE):
            self._values[key] = ""

    def _expand(self, key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: self._expand(key, entry) for name, entry in value.items()}
        if isinstance(value, list):
            return [self._expand(key, entry) for entry in value]
        if not isinstance(value, str):
            return value
        parts, unset = substitute(value, self._environment)
        if unset and not self._only_validates:
            # Part of a literal password can look like a variable, and must not be quoted in a message.
            may_be_secret = key in (*OVERRIDES, "notify") and not VARIABLE.fullmatch(value)
            self._unset[key] = "that it names" if may_be_secret else unset[0]
            return None
        self._characters += sum(map(len, parts))
        if self._characters > MAX_CHARACTERS:
            raise ConfigError(
                f"The config has over {MAX_CHARACTERS:,} characters once its variables are expanded. See {key}."
            )
        return "".join(parts)

    def _apply_overrides(self) -> None:
        if self._flag("environment_overrides") is False:
            return
        for key, names in OVERRIDES.items():
            name = next((name for name in names if name in self._environment), None)
            if name and key not in self._ignored and key.partition(".")[0] not in self._ignored:
                self._values[key] = self._environment[name]
                self._override_hints[key] = f" The value comes from the variable {name}."

    def _required_keys(self) -> Iterator[str]:
        if self._purpose in (Purpose.SYNC, Purpose.TEST_SODA):
            yield from _SODA_CONNECTION_KEYS
        if self._purpose is Purpose.SAMPLES:
            yield "failed_rows.location"
        # A config with nothing but failed_rows serves the sampler and the receiver.
        samples_only = self._only_validates and {key.partition(".")[0] for key in self._values} - {"strict"} == {
            "failed_rows"
        }
        if "collibra" in self._ignored or samples_only or self._purpose is Purpose.HISTORY:
            return
        if not self._only_validates:
            yield from self._collibra_connection_keys()
        if self._purpose is not Purpose.INIT and self._values.get(_DOMAIN_MAPPING) in (None, {}, "{}"):
            yield _DEFAULT_DOMAIN

    def _collibra_connection_keys(self) -> Iterator[str]:
        yield "collibra.base_url"
        if "collibra.client_id" in self._values or "collibra.client_secret" in self._values:
            yield from ("collibra.client_id", "collibra.client_secret")
        elif "collibra.token" not in self._values:
            yield from ("collibra.username", "collibra.password")

    def _check_required(self) -> None:
        for key, name in self._unset.items():
            # Without its variable, the history would be recorded in another place.
            if key not in OVERRIDES or (key == "history.url" and key not in self._values and self._uses_history):
                self._errors[key] = f"The variable {name} is not set. Set it, or write the value here."
        for key in self._required_keys():
            if key not in self._values:
                self._errors.setdefault(key, self._missing_key_hint(key))
        for key, needed in _NEEDED_KEYS.items():
            if key in self._values and needed not in self._values:
                self._errors.setdefault(needed, f"This is missing, and {key} needs it.")

    def _missing_key_hint(self, key: str) -> str:
        if key == _DEFAULT_DOMAIN:
            return "This is missing. Give the name or id of the Rulebook domain for the checks; --init finds it."
        names = list(OVERRIDES.get(key, ()))
        if key in self._unset:
            names.insert(0, self._unset[key])
        variables = " or ".join(dict.fromkeys(names))
        if self._purpose is Purpose.INIT:
            return f"This is missing. Set the variable {variables}."
        if variables:
            return f"This is missing. Write it in the config, or set the variable {variables}."
        return "This is missing. Write it in the config."

    def _check_write_back_targets(self) -> None:
        """Reject write-back to a Soda attribute that the sync itself reads, or that another entry also writes."""
        keys = [key for key in self._values if key.startswith(("dataset_attributes", "soda.attributes.soda_collibra"))]
        try:
            config = Config.model_validate(self._nested(keys))
        except ValidationError:
            return  # _validate reports this error.
        attributes = config.soda.attributes
        read_by_sync = (
            attributes.soda_collibra_sync_dataset_attribute,
            attributes.soda_collibra_domain_dataset_attribute_name,
        )
        targets = [target.casefold() for target in config.dataset_attributes.values()]
        for source, target in config.dataset_attributes.items():
            key = f"dataset_attributes.{source}"
            if target.casefold() in map(str.casefold, read_by_sync):
                self._errors[key] = (
                    f"'{target}' controls the sync, so writing it would affect the next run. Map to another attribute."
                )
            elif targets.count(target.casefold()) > 1:
                self._errors[key] = f"Several entries write '{target}'. Keep one."

    def _nested(self, keys: list[str]) -> dict[str, Any]:
        document: dict[str, Any] = {}
        for key in keys:
            *sections, name = key.split(".")
            parent = document
            for section in sections:
                parent = parent.setdefault(section, {})
            parent[name] = self._values[key]
        return document

    def _check_ca_bundle(self) -> None:
        bundle = str(self._values.get("http.ca_bundle", "")).strip()
        if bundle and not Path(bundle).exists():
            self._errors["http.ca_bundle"] = f"There is no file {bundle}. Give the path of a PEM file."

    def _validate(self) -> Config:
        """If a value is invalid or awaits a variable, record any errors and return the defaults."""
        try:
            return Config.model_validate(self._nested(list(self._values)))
        except ValidationError as error:
            messages = _messages(error, skip_variables=self._only_validates)
            self._errors.update((key, text + self._override_hints.get(key, "")) for key, text in messages)
            return Config()
