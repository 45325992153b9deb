"""Reads the manifests, and works out what the sync's container would be given."""

import base64
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from testing.deploy import ROOT, CheckFailed

Json = dict[str, Any]

BASE = ROOT / "k8s"
EXAMPLE_SECRET = "examples/secret.yaml"
CRONJOB = "soda-collibra-integration"
HISTORY_CLAIM = "soda-collibra-integration-history"
WATCH_COMPONENT = "watch"
WORKDIR = "/app"
# XDG_STATE_HOME in the Dockerfile.
STATE_HOME = "/var/lib"

# The others change what would be applied, in ways that only kustomize knows.
_PLAIN_KEYS = {"apiVersion", "kind", "resources", "configMapGenerator", "images", "namespace", "labels", "components"}
_READ_ONLY_VOLUMES = {"configMap", "secret", "projected", "downwardAPI"}


def dig(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def read_documents(path: Path) -> list[Json]:
    try:
        documents = [each for each in yaml.safe_load_all(path.read_bytes()) if each is not None]
    except OSError as error:
        raise CheckFailed(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        # PyYAML's message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise CheckFailed(f"{path} is not valid YAML{f', at line {mark.line + 1}' if mark else ''}.") from None
    if not documents or not all(dig(each, "kind") for each in documents):
        raise CheckFailed(f"{path} holds something other than Kubernetes objects.")
    return documents


def read_manifests(source: Path, watch: bool = False) -> list[Json]:
    """What applying a kustomize folder, or a file that `kubectl kustomize` wrote, would send.

    `watch` enables the folder's watch component.
    """
    if not source.is_dir():
        return read_documents(source)
    kustomization = read_documents(source / "kustomization.yaml")[0]
    resources = [source / each for each in kustomization.get("resources", ())]
    components = set(kustomization.get("components", ()))
    if kustomization.keys() - _PLAIN_KEYS or components - {WATCH_COMPONENT} or any(map(Path.is_dir, resources)):
        raise CheckFailed(f"{source} needs kustomize. Check the file from: kubectl kustomize {source} > FILE")
    generated = [_config_map(source, each) for each in kustomization.get("configMapGenerator", ())]
    documents = [*(document for each in resources for document in read_documents(each)), *generated]
    return _with_component(documents, source / WATCH_COMPONENT) if watch or components else documents


def _with_component(documents: list[Json], folder: Path) -> list[Json]:
    """Only a component that adds and deletes whole objects can be applied without kustomize."""
    component = read_documents(folder / "kustomization.yaml")[0]
    patches = [patch for each in component.get("patches", ()) for patch in read_documents(folder / each["path"])]
    is_plain = component.keys() <= {"apiVersion", "kind", "resources", "patches"}
    if not is_plain or any(each.get("$patch") != "delete" for each in patches):
        raise CheckFailed(f"{folder} needs kustomize. Check the file from: kubectl kustomize {folder.parent} > FILE")
    deleted = set(map(_identity, patches))
    added = [document for each in component.get("resources", ()) for document in read_documents(folder / each)]
    return [each for each in (*documents, *added) if _identity(each) not in deleted]


def _identity(document: Json) -> tuple[str, str]:
    return document["kind"], dig(document, "metadata.name")


def example_secrets(source: Path) -> list[Json]:
    own = source / EXAMPLE_SECRET
    return read_documents(own if own.exists() else BASE / EXAMPLE_SECRET)


def _config_map(folder: Path, generator: Json) -> Json:
    files = (entry.rpartition("=") for entry in generator.get("files", ()))
    try:
        data = {key or Path(name).name: (folder / name).read_text(encoding="utf-8") for key, _, name in files}
    except OSError as error:
        raise CheckFailed(f"Cannot read {error.filename}: {error.strerror}.") from None
    return {"kind": "ConfigMap", "metadata": {"name": generator.get("name")}, "data": data}


def entries(holder: Json) -> dict[str, str]:
    """The keys and values of a ConfigMap or a Secret."""
    data = holder.get("data") or {}
    if holder["kind"] == "Secret":
        data = {key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()}
    return data | (holder.get("stringData") or {})


class Pod:
    """The Deployment's pod, or else the CronJob's. `problems` lists the references to missing objects and keys."""

    def __init__(self, documents: list[Json]) -> None:
        self.problems: list[str] = []
        self.objects = {_identity(each): each for each in documents}
        self.kind = "Deployment" if ("Deployment", CRONJOB) in self.objects else "CronJob"
        if (self.kind, CRONJOB) not in self.objects:
            raise CheckFailed(f"There is no CronJob named {CRONJOB}.")
        self.schedule: Json = self.objects[self.kind, CRONJOB].get("spec") or {}
        self.job: Json = dig(self.schedule, "jobTemplate.spec") or {}
        self.spec: Json = dig(self.job or self.schedule, "template.spec") or {}
        if not self.spec.get("containers"):
            raise CheckFailed(f"The {self.kind} has no container.")
        self.container: Json = self.spec["containers"][0]
        self.environment = dict(self._variables())
        self.args = [self._expanded(str(each)) for each in self.container.get("args") or ()]
        self.mounts: list[Json] = self.container.get("volumeMounts") or []
        self._volumes = {each.get("name"): each for each in self.spec.get("volumes") or ()}
        self.files = {path: text for mount in self.mounts for path, text in self._files(mount)}

    def mount_of(self, path: str) -> Json | None:
        above = [mount for mount in self.mounts if PurePosixPath(absolute(path)).is_relative_to(mount["mountPath"])]
        return max(above, key=lambda each: len(each["mountPath"]), default=None)

    def volume_of(self, path: str) -> Json:
        mount = self.mount_of(path)
        return self._volumes.get(mount["name"], {}) if mount else {}

    def can_write(self, path: str) -> bool:
        mount = self.mount_of(path)
        if mount is None:
            return False
        return not mount.get("readOnly") and _READ_ONLY_VOLUMES.isdisjoint(self.volume_of(path))

    def _entries(self, kind: str, name: str, optional: bool | None) -> dict[str, str]:
        if (kind, name) in self.objects:
            return entries(self.objects[kind, name])
        if not optional:
            self.problems.append(f"The pod needs the {kind} {name}, which is not in the manifests.")
        return {}

    def _variables(self) -> Iterator[tuple[str, str]]:
        for source in self.container.get("envFrom") or ():
            kind, field = ("Secret", "secretRef") if "secretRef" in source else ("ConfigMap", "configMapRef")
            found = self._entries(kind, source[field]["name"], source[field].get("optional"))
            yield from ((source.get("prefix", "") + key, str(value)) for key, value in found.items())
        for variable in self.container.get("env") or ():
            yield from self._variable(variable)

    def _variable(self, variable: Json) -> Iterator[tuple[str, str]]:
        for kind, field in (("Secret", "secretKeyRef"), ("ConfigMap", "configMapKeyRef")):
            if reference := dig(variable, f"valueFrom.{field}"):
                found = self._entries(kind, reference["name"], reference.get("optional"))
                if reference["key"] in found:
                    yield variable["name"], str(found[reference["key"]])
                elif not reference.get("optional"):
                    self.problems.append(f"The {kind} {reference['name']} has no key {reference['key']}.")
                return
        yield variable["name"], str(variable.get("value", ""))

    def _expanded(self, argument: str) -> str:
        return re.sub(r"\$\((\w+)\)", lambda found: self.environment.get(found[1], found[0]), argument)

    def _files(self, mount: Json) -> Iterator[tuple[str, str]]:
        files = self._volume_files(self._volumes.get(mount["name"], {}))
        if files is None:
            return
        if "subPath" not in mount:
            yield from ((posixpath.join(mount["mountPath"], name), text) for name, text in files.items())
        elif mount["subPath"] in files:
            yield mount["mountPath"], files[mount["subPath"]]
        else:
            self.problems.append(f"The volume {mount['name']} has no file {mount['subPath']} for its subPath.")

    def _volume_files(self, volume: Json) -> dict[str, str] | None:
        for kind, field, name in (("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")):
            if source := volume.get(field):
                found = self._entries(kind, source[name], source.get("optional"))
                keys = {item["path"]: item["key"] for item in source.get("items", ())} or {key: key for key in found}
                self.problems += [
                    f"The {kind} {source[name]} has no key {key}." for key in keys.values() if key not in found
                ]
                return {path: found[key] for path, key in keys.items() if key in found}
        return None


def absolute(path: str) -> str:
    return posixpath.normpath(posixpath.join(WORKDIR, path))
