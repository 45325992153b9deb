"""A Kubernetes API server to try manifests on: a throwaway one on loopback, or a cluster named by its context."""

import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from testing.deploy import CheckFailed

_START_SECONDS = 120


@dataclass(frozen=True)
class Kubectl:
    """`options` always name the cluster, so the user's current context is never used."""

    options: tuple[str, ...]

    def attempt(self, *arguments: str, given: str = "") -> subprocess.CompletedProcess[str]:
        command = ["kubectl", *self.options, "--request-timeout=30s", *arguments]
        return subprocess.run(command, input=given, capture_output=True, encoding="utf-8")

    def run(self, *arguments: str, given: str = "") -> str:
        ran = self.attempt(*arguments, given=given)
        if ran.returncode:
            raise CheckFailed(f"kubectl {' '.join(arguments)}:\n{ran.stderr}")
        return ran.stdout


def named_cluster(context: str) -> Kubectl:
    _require("kubectl")
    return Kubectl((f"--context={context}",))


@contextmanager
def local_cluster(folder: Path) -> Iterator[Kubectl]:
    _require("etcd", "kube-apiserver", "kubectl", "openssl")
    client_port, peer_port, api_port = _free_ports(3)
    store, token = f"http://127.0.0.1:{client_port}", secrets.token_hex()
    kubectl = Kubectl((f"--kubeconfig={_kubeconfig(folder, api_port, token)}", f"--cache-dir={folder / 'cache'}"))
    with ExitStack() as stack:
        commands = _etcd(folder, store, f"http://127.0.0.1:{peer_port}"), _api_server(folder, store, api_port, token)
        servers = {command[0]: stack.enter_context(_running(command, folder)) for command in commands}
        _wait_until_ready(kubectl, servers, folder)
        yield kubectl


@contextmanager
def restricted_namespace(cluster: Kubectl) -> Iterator[Kubectl]:
    name = f"soda-collibra-test-{secrets.token_hex(4)}"
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
    cluster.run("create", "-f", "-", given=yaml.safe_dump(namespace))
    try:
        yield Kubectl((*cluster.options, f"--namespace={name}"))
    finally:
        cluster.run("delete", "namespace", name, "--wait=false")


def _require(*programs: str) -> None:
    if missing := [each for each in programs if not shutil.which(each)]:
        raise CheckFailed(f"Not on PATH: {', '.join(missing)}. docs/deployment.md says how to install them.")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _etcd(folder: Path, clients: str, peers: str) -> list[str]:
    return [
        "etcd",
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]


def _api_server(folder: Path, store: str, port: int, token: str) -> list[str]:
    key, tokens = folder / "service-account.key", folder / "tokens.csv"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    tokens.write_text(f"{token},tester,tester,system:masters\n", encoding="utf-8")
    return [
        "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={folder}",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        "--anonymous-auth=false",
    ]


def _kubeconfig(folder: Path, port: int, token: str) -> Path:
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": server}],
        "users": [{"name": "tester", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "tester"}}],
        "current-context": "local",
    }
    path = folder / "kubeconfig"
    path.write_text(yaml.safe_dump(config), encoding="utf-8")
    return path


@contextmanager
def _running(command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    with (folder / f"{command[0]}.log").open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            # Its data is thrown away, so there is nothing to shut down for.
            process.kill()


def _wait_until_ready(kubectl: Kubectl, servers: dict[str, subprocess.Popen[bytes]], folder: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while kubectl.attempt("get", "--raw=/readyz").returncode:
        ended = [name for name, process in servers.items() if process.poll() is not None]
        if ended or time.monotonic() > deadline:
            name = ended[0] if ended else "kube-apiserver"
            log = (folder / f"{name}.log").read_text(encoding="utf-8", errors="replace")
            raise CheckFailed(f"{name} did not get ready. Its log ends:\n{log[-2000:]}")
        time.sleep(0.5)
