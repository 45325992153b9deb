"""Turns a file and the environment into a Config, or into all its faults at once."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from integration.config.schema import Config, FailedRows, Section, Tuning, fault
from integration.config.yaml_file import read_yaml
from integration.errors import ConfigError

DEFAULT_CONFIG = "config.yaml"
# The first variable that is set wins over the file.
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
}
_SODA_SIGN_IN = ("soda.base_url", "soda.api_key_id", "soda.api_key_secret")
_DEFAULT_DOMAIN = "collibra.domains.soda_collibra_default_domain"
_DOMAIN_MAPPING = "collibra.domains.soda_collibra_domain_mapping"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# For these, an empty value means "none" and not "the default".
_EMPTY_MEANS_NONE = ("soda.attributes.custom_attributes_mapping", "soda.attributes.soda_dimension_attribute_name")


class Purpose(Enum):
    """What a command does. It reads only the sections that it needs."""

    SYNC = "sync"
    PUBLISH = "publish"
    TEST_SODA = "test-soda"
    TEST_COLLIBRA = "test-collibra"
    INIT = "init"
    SAMPLES = "samples"


_IGNORED = {
    Purpose.PUBLISH: (*_SODA_SIGN_IN, "owners", "dataset_attributes", "collibra.responsibilities"),
    Purpose.TEST_SODA: ("collibra", "removal", "rejects", "owners", "failed_rows"),
    Purpose.TEST_COLLIBRA: (*_SODA_SIGN_IN, "soda.general", "rejects", "failed_rows"),
    Purpose.SAMPLES: ("collibra", "soda", "http", "removal", "rejects", "owners", "dataset_attributes"),
}


def load_config(
    source: str | os.PathLike[str] | Mapping[str, Any],
    purpose: Purpose = Purpose.SYNC,
    environment: Mapping[str, str] | None = None,
) -> Config:
    reader = _Reader(purpose, os.environ if environment is None else environment)
    if isinstance(source, Mapping):
        return reader.config("environment" if purpose is Purpose.INIT else "config", source)
    return reader.config(str(source), read_yaml(Path(source), reader.warnings))


def named_config(given: str | os.PathLike[str] | None) -> str | os.PathLike[str]:
    """Empty if neither the caller nor the environment names one."""
    return given or os.environ.get("SODA_COLLIBRA_CONFIG", "").strip()


def find_config(given: str | os.PathLike[str] | None, home: Path | None = None) -> Path:
    if named := named_config(given):
        return Path(named)
    places = [Path(DEFAULT_CONFIG), *([home / DEFAULT_CONFIG] if home else [])]
    for place in places:
        if place.exists():
            return place
    looked = " and ".join(dict.fromkeys(str(place.resolve()) for place in places))
    raise ConfigError(f"No config: looked at --config, SODA_COLLIBRA_CONFIG and {looked}. --init writes one.")


def load_tuning(constants: object) -> Tuning:
    values = {
        name: getattr(constants, name.upper()) for name in Tuning.model_fields if hasattr(constants, name.upper())
    }
    try:
        return Tuning(**values)
    except ValidationError as error:
        raise ConfigError(fault("constants.py", key.upper(), text) for key, text in _messages(error)) from None


def known_keys(section: type[Section] = Config, prefix: str = "") -> Iterator[str]:
    for name in section.model_fields:
        if inner := _subsection(section, name):
            yield from known_keys(inner, f"{prefix}{name}.")
        else:
            yield prefix + name


def _subsection(section: type[Section], name: str) -> type[Section] | None:
    default = section.model_fields[name].default
    return type(default) if isinstance(default, Section) else None


def _messages(error: ValidationError) -> Iterator[tuple[str, str]]:
    for detail in error.errors(include_input=False):
        text = detail["msg"].removeprefix("Value error, ").replace("Input should be", "This should be")
        yield ".".join(map(str, detail["loc"])), "Write true or false." if "bool" in detail["type"] else f"{text}."


class _Reader:
    def __init__(self, purpose: Purpose, environment: Mapping[str, str]) -> None:
        self.warnings: list[str] = []
        self._purpose = purpose
        self._ignored = _IGNORED.get(purpose, ())
        self._environment = {name: value for name, value in environment.items() if value.strip()}
        self._values: dict[str, Any] = {}
        self._faults: dict[str, str] = {}
        self._overridden: dict[str, str] = {}
        self._unset: dict[str, str] = {}
        self._unknown: list[str] = []

    def config(self, origin: str, document: Mapping[Any, Any]) -> Config:
        self._collect(Config, document, "")
        self._override()
        self._require()
        self._refuse_feedback()
        config = self._validate()
        warnings = self.warnings + [
            fault(origin, key, f"Unknown key, ignored. {_nearest(key)}") for key in self._unknown
        ]
        if config is None or self._faults:
            raise ConfigError([*(fault(origin, key, text) for key, text in self._faults.items()), *warnings])
        config._origin, config._warnings = origin, tuple(warnings)
        return config

    def _collect(self, section: type[Section], document: Mapping[Any, Any], prefix: str) -> None:
        """Flatten the document to dotted keys."""
        spelt: set[str] = set()
        for written, value in document.items():
            name = str(written).strip().lower()
            key = prefix + name
            if key in self._ignored:
                continue
            if name not in section.model_fields:
                # `password:secret`, typed without its space, is a key.
                self._note_unknown(prefix + re.split(r"[^\w.-]", name)[0])
            elif name in spelt:
                self._faults[key] = "This key is given twice, in different letter case. Keep one."
            elif (inner := _subsection(section, name)) is None:
                self._keep(key, self._expand(key, value))
            elif isinstance(value, Mapping):
                self._collect(inner, value, f"{key}.")
            elif value not in (None, ""):
                self._faults[key] = "This is a section: put its keys on indented lines below it."
            spelt.add(name)

    def _note_unknown(self, key: str) -> None:
        # Misspelt or not indented, it may be the setting that keeps private rows out of the storage.
        if self._purpose is Purpose.SAMPLES and (key.startswith("failed_rows.") or key in FailedRows.model_fields):
            self._faults[key] = f"Unknown key, so no sample is stored. {_nearest(key)}"
        else:
            self._unknown.append(key)

    def _keep(self, key: str, value: Any) -> None:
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
        if unset := [name for name in _VARIABLE.findall(value) if name not in self._environment]:
            # Part of a literal password can look like a variable, so only a whole value is named.
            self._unset[key] = unset[0] if key not in OVERRIDES or _VARIABLE.fullmatch(value) else "that it names"
            return None
        return _VARIABLE.sub(lambda found: self._environment[found[1]], value)

    def _override(self) -> None:
        if str(self._values.get("environment_overrides")).strip().lower() in ("false", "no", "off", "0", "n", "f"):
            return
        for key, names in OVERRIDES.items():
            name = next((name for name in names if name in self._environment), None)
            if name and key not in self._ignored and key.partition(".")[0] not in self._ignored:
                self._values[key] = self._environment[name]
                self._overridden[key] = f" The value comes from the variable {name}."

    def _required(self) -> Iterator[str]:
        if self._purpose in (Purpose.SYNC, Purpose.TEST_SODA):
            yield from _SODA_SIGN_IN
        if self._purpose is Purpose.SAMPLES:
            yield "failed_rows.location"
        if "collibra" in self._ignored:
            return
        yield "collibra.base_url"
        if "collibra.client_id" in self._values or "collibra.client_secret" in self._values:
            yield from ("collibra.client_id", "collibra.client_secret")
        elif "collibra.token" not in self._values:
            yield from ("collibra.username", "collibra.password")
        if self._purpose is not Purpose.INIT and self._values.get(_DOMAIN_MAPPING) in (None, {}, "{}"):
            yield _DEFAULT_DOMAIN

    def _require(self) -> None:
        for key, name in self._unset.items():
            if key not in OVERRIDES:
                self._faults[key] = f"The variable {name} is not set. Set it, or write the value here."
        for key in self._required():
            if key not in self._values:
                self._faults.setdefault(key, self._missing_advice(key))

    def _missing_advice(self, key: str) -> str:
        if key == _DEFAULT_DOMAIN:
            return "This is missing. Give the id of the Rulebook domain for the checks; --init finds it."
        variables = " or ".join(dict.fromkeys([*filter(None, [self._unset.get(key)]), *OVERRIDES.get(key, ())]))
        if self._purpose is Purpose.INIT:
            return f"This is missing. Set the variable {variables}."
        return "This is missing. Write it in the config" + (f", or set the variable {variables}." if variables else ".")

    def _refuse_feedback(self) -> None:
        keys = [key for key in self._values if key.startswith(("dataset_attributes", "soda.attributes.soda_collibra"))]
        try:
            config = Config.model_validate(self._nested(keys))
        except ValidationError:
            return  # Reported with the other faults.
        steering = config.soda.attributes
        read_back = (
            steering.soda_collibra_sync_dataset_attribute,
            steering.soda_collibra_domain_dataset_attribute_name,
        )
        targets = [target.casefold() for target in config.dataset_attributes.values()]
        for source, target in config.dataset_attributes.items():
            key = f"dataset_attributes.{source}"
            if target.casefold() in map(str.casefold, read_back):
                self._faults[key] = f"'{target}' steers the sync, so it would feed the next run. Map to another."
            elif targets.count(target.casefold()) > 1:
                self._faults[key] = f"Several entries write '{target}'. Keep one."

    def _nested(self, keys: list[str]) -> dict[str, Any]:
        document: dict[str, Any] = {}
        for key in keys:
            *sections, name = key.split(".")
            place = document
            for section in sections:
                place = place.setdefault(section, {})
            place[name] = self._values[key]
        return document

    def _validate(self) -> Config | None:
        bundle = str(self._values.get("http.ca_bundle", "")).strip()
        if bundle and not Path(bundle).exists():
            self._faults["http.ca_bundle"] = f"There is no file {bundle}. Give the path of a PEM file."
        try:
            return Config.model_validate(self._nested(list(self._values)))
        except ValidationError as error:
            self._faults.update((key, text + self._overridden.get(key, "")) for key, text in _messages(error))
            return None


def _nearest(key: str) -> str:
    keys = list(known_keys())
    keys += {known.rpartition(".")[0] for known in keys} - {""}
    leaf = key.rpartition(".")[2]

    def likeness(known: str) -> tuple[float, float]:
        pairs = ((leaf, known.rpartition(".")[2]), (key, known))
        by_leaf, by_path = (difflib.SequenceMatcher(None, ours[:200], theirs).ratio() for ours, theirs in pairs)
        return by_leaf + by_path / 2, by_path

    return f"The nearest known one is {max(sorted(keys), key=likeness)}."
