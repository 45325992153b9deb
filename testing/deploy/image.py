"""Follows a Dockerfile in plain folders, one for each stage. It refuses any instruction that it cannot follow."""

import json
import os
import posixpath
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from testing.deploy import CheckFailed

# RUN steps act on this machine, so only programs that stay inside the folder may run.
_PROGRAMS = ("python", "pip", "chmod")
_FOR_PIP = re.compile(r"(?i)PIP_\w+|\w+_PROXY|SSL_CERT_\w+|REQUESTS_CA_BUNDLE|HOME")


@dataclass
class Stage:
    root: Path
    base: str
    environment: dict[str, str]
    workdir: str = "/"
    user: str = "root"
    entrypoint: list[str] = field(default_factory=list)
    cmd: list[str] = field(default_factory=list)

    def path(self, inside: str) -> Path:
        return self.root / posixpath.normpath(posixpath.join(self.workdir, inside)).lstrip("/")

    def rerooted(self, word: str) -> str:
        """An argument or a variable's value, with its absolute paths moved into this stage's folder."""
        return re.sub(r"(^|[=:])/(?!/)", lambda found: f"{found[1]}{self.root}/", word)


def build(context: Path, folder: Path, python: Path, run_steps: bool = True) -> Stage:
    """The last stage. `python` stands in for the base image's. Without `run_steps` only files are laid out."""
    builder = _Builder(context, folder, python, run_steps)
    for instruction, text in _instructions(context / "Dockerfile"):
        builder.follow(instruction, text)
    return builder.stage


def _instructions(dockerfile: Path) -> Iterator[tuple[str, str]]:
    for line in "\n".join(_lines(dockerfile)).replace("\\\n", " ").splitlines():
        instruction, _, text = line.partition(" ")
        yield instruction.upper(), text.strip()


def _lines(path: Path) -> list[str]:
    lines = map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _is_ignored(relative: str, patterns: list[str]) -> bool:
    """As .dockerignore has it: the last pattern that matches the path, or a folder above it, decides."""
    wildcards = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    for pattern in reversed(patterns):
        parts = re.findall(r"\*\*/?|.", pattern.removeprefix("!").strip("/"))
        if re.fullmatch("".join(wildcards.get(part, re.escape(part)) for part in parts) + "(/.*)?", relative):
            return not pattern.startswith("!")
    return False


class _Builder:
    stage: Stage

    def __init__(self, context: Path, folder: Path, python: Path, run_steps: bool) -> None:
        self._context = context
        self._folder = folder
        self._python = python
        self._run_steps = run_steps
        self._ignored = _lines(context / ".dockerignore")
        self._stages: dict[str, Stage] = {}

    def follow(self, instruction: str, text: str) -> None:
        match instruction:
            case "FROM":
                self._start(text.split())
            case "ENV":
                self._set(shlex.split(text))
            case "WORKDIR":
                self.stage.workdir = posixpath.join(self.stage.workdir, text)
                self.stage.path(".").mkdir(parents=True, exist_ok=True)
            case "COPY":
                self._copy(shlex.split(text))
            case "RUN":
                for step in text.split("&&") if self._run_steps else ():
                    self._run(shlex.split(step))
            case "USER":
                self.stage.user = text
            case "ENTRYPOINT" | "CMD" if text.startswith("["):
                setattr(self.stage, instruction.lower(), json.loads(text))
            case _:
                raise CheckFailed(f"Dockerfile: this check cannot follow `{instruction} {text}`.")

    def _start(self, words: list[str]) -> None:
        root = self._folder / f"stage-{len(self._stages)}"
        (root / "tmp").mkdir(parents=True)
        self.stage = Stage(root, words[0], {"PATH": str(self._python.parent), "TMPDIR": str(root / "tmp")})
        self._stages[words[2] if len(words) == 3 else str(len(self._stages))] = self.stage

    def _set(self, pairs: list[str]) -> None:
        before = dict(self.stage.environment)
        for name, _, value in (pair.partition("=") for pair in pairs):
            self.stage.environment[name] = Template(self.stage.rerooted(value)).safe_substitute(before)

    def _copy(self, words: list[str]) -> None:
        *sources, target = words
        if sources[0].startswith("--from="):
            earlier = self._stages[sources[0].removeprefix("--from=")]
            for source in sources[1:]:
                self._copy_from_stage(earlier.path(source), target)
            return
        for source in sources:
            self._copy_from_context(self._context / source, target)

    def _copy_from_stage(self, source: Path, target: str) -> None:
        if source.is_dir():
            shutil.copytree(source, self.stage.path(target), symlinks=True, dirs_exist_ok=True)
        elif self._run_steps:
            raise CheckFailed(f"Dockerfile: COPY --from names {source.name}, which is no folder of that stage.")

    def _copy_from_context(self, source: Path, target: str) -> None:
        files = [each for each in (source, *source.rglob("*")) if each.is_file()]
        sent = [each for each in files if not _is_ignored(each.relative_to(self._context).as_posix(), self._ignored)]
        if not sent:
            raise CheckFailed(f"Dockerfile: COPY names {source.name}, which is missing or in .dockerignore.")
        for file in sent:
            below = file.relative_to(source) if source.is_dir() else file.name if target.endswith(("/", ".")) else ""
            destination = self.stage.path(target) / below
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, destination)

    def _run(self, words: list[str]) -> None:
        if words[0] not in _PROGRAMS:
            raise CheckFailed(f"Dockerfile: this check runs only {', '.join(_PROGRAMS)}, not {words[0]}.")
        stage = self.stage
        program = shutil.which(words[0], path=os.defpath if words[0] == "chmod" else stage.environment["PATH"])
        if program is None:
            raise CheckFailed(f"Dockerfile: {words[0]} is not on the stage's PATH.")
        print(f"RUN {shlex.join(words)}", flush=True)
        environment = {name: value for name, value in os.environ.items() if _FOR_PIP.fullmatch(name)}
        command = [program, *map(stage.rerooted, words[1:])]
        ran = subprocess.run(
            command, cwd=stage.path("."), env=environment | stage.environment, capture_output=True, encoding="utf-8"
        )
        if ran.returncode:
            raise CheckFailed(f"Dockerfile: `{shlex.join(words)}` failed:\n{ran.stdout}{ran.stderr}")
