"""Validates the manifests and the migration patch on a real API server.

It starts etcd and kube-apiserver on loopback, unless --context names a cluster. No container runs.
"""

import argparse
import copy
import os
import signal
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from testing.deploy import CheckFailed
from testing.deploy.cluster import Kubectl, local_cluster, named_cluster, restricted_namespace
from testing.deploy.manifests import BASE, CRONJOB, WATCH_COMPONENT, Json, Pod, example_secrets
from testing.deploy.rules import find_problems, retry_problems

_DRY_RUN = ("apply", "--dry-run=server", "--warnings-as-errors", "-f", "-")
_PATCH = BASE / "migration/cronjob-patch.yaml"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=BASE, help="a kustomize folder; default: k8s/")
    about = "use this context of your kubeconfig; a namespace is made in it, and deleted"
    parser.add_argument("--context", metavar="NAME", help=about)
    parser.add_argument("--watch", action="store_true", help="with the folder's watch component enabled")
    flags = parser.parse_args(arguments)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            _check(flags.folder.resolve(), flags.context, flags.watch, Path(scratch))
    except CheckFailed as error:
        print(f"FAILED: {error}", file=sys.stderr)
        return 1
    return 0


def _check(folder: Path, context: str | None, watch: bool, scratch: Path) -> None:
    examples = example_secrets(folder)
    server = nullcontext(named_cluster(context)) if context else local_cluster(scratch)
    with server as cluster, restricted_namespace(cluster) as kubectl:
        documents = _render(kubectl, _with_watch(folder, scratch) if watch else folder)
        _admit(kubectl, [*examples, *documents])
        if Pod(documents).kind == "CronJob":
            _patch_an_old_cronjob(kubectl, documents)
    if problems := find_problems(documents, examples):
        raise CheckFailed("\n".join(problems))
    print("OK: what kustomize renders agrees with the product, and overwrites no Secret with the example.")


def _with_watch(folder: Path, scratch: Path) -> Path:
    overlay = scratch.resolve() / "overlay"
    overlay.mkdir()
    # kustomize takes no absolute path.
    base = os.path.relpath(folder, overlay)
    kustomization = {"resources": [base], "components": [f"{base}/{WATCH_COMPONENT}"]}
    (overlay / "kustomization.yaml").write_text(yaml.safe_dump(kustomization), encoding="utf-8")
    return overlay


def _render(kubectl: Kubectl, folder: Path) -> list[Json]:
    documents = list(yaml.safe_load_all(kubectl.run("kustomize", str(folder))))
    for document in documents:
        document["metadata"].pop("namespace", None)
    return documents


def _admit(kubectl: Kubectl, documents: list[Json]) -> None:
    kubectl.run(*_DRY_RUN, given=yaml.safe_dump_all(documents))
    lax = copy.deepcopy(documents)
    Pod(lax).container.pop("securityContext", None)
    control = kubectl.attempt(*_DRY_RUN, given=yaml.safe_dump_all(lax))
    if not control.returncode or "PodSecurity" not in control.stderr:
        raise CheckFailed(
            "This server does not apply the restricted Pod Security level, so it cannot validate the manifests."
        )
    print("OK: the server admits the manifests at the restricted level, and refuses a copy that breaks it.")


def _patch_an_old_cronjob(kubectl: Kubectl, documents: list[Json]) -> None:
    old = Pod(copy.deepcopy(documents))
    # Suspended, so that a real cluster starts no pod from it.
    old.schedule.update(suspend=True, concurrencyPolicy="Allow")
    old.job.pop("podFailurePolicy", None)
    old.spec["restartPolicy"] = "OnFailure"
    old.container["name"] = "script"
    kubectl.run("create", "-f", "-", given=yaml.safe_dump(old.objects["CronJob", CRONJOB]))
    kubectl.run("patch", "cronjob", CRONJOB, "--type=merge", f"--patch-file={_PATCH}")
    kubectl.run("set", "image", f"cronjob/{CRONJOB}", "*=registry.example/new:1")
    patched = Pod([yaml.safe_load(kubectl.run("get", "cronjob", CRONJOB, "--output=yaml"))])
    problems = list(retry_problems(patched))
    if patched.schedule["concurrencyPolicy"] != "Forbid":
        problems.append("Runs may overlap.")
    if len(patched.spec["containers"]) != len(old.spec["containers"]) or patched.args != old.args:
        problems.append("The containers changed.")
    if problems:
        raise CheckFailed(f"After {_PATCH.name}: {' '.join(problems)}")
    print("OK: the patch takes a CronJob with restartPolicy OnFailure to one that retries neither exit code 2 nor 3.")


if __name__ == "__main__":
    # So that the servers are stopped when a CI job is.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
