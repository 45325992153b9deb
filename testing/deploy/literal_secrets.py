"""Finds secrets written out in a config. The image's build runs this file alone, and stops if it finds any."""

import re
import sys
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from integration.config import Config
from integration.config.keys import known_keys
from integration.config.yaml_file import read_yaml
from integration.errors import ConfigError

SECRET_KEYS = [key for key in known_keys() if isinstance(reduce(getattr, key.split("."), Config()), SecretStr)]
SECRET_KEYS += ["notify", "notify.url"]


def literal_secrets(document: Mapping[Any, Any], prefix: str = "") -> Iterator[str]:
    for name, value in document.items():
        key = prefix + str(name).strip().lower()
        if isinstance(value, Mapping):
            yield from literal_secrets(value, f"{key}.")
        elif isinstance(value, list):
            for entry in value:
                # `notify: [URL]` is invalid, but would be copied into the image all the same.
                yield from literal_secrets({name: entry}, prefix)
        elif key in SECRET_KEYS and not re.fullmatch(r"\s*(\$\{\w+(:-)?\})?\s*", str(value or "")):
            yield f"{key} is written out. Leave it empty or write ${{NAME}}, and set it in the environment."


def main(path: Path) -> str | None:
    try:
        return "\n".join(f"{path}: {problem}" for problem in literal_secrets(read_yaml(path, []))) or None
    except ConfigError as error:
        return str(error)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
