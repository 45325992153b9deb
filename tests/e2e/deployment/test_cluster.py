import json
import os
import shutil

import pytest

from testing.deploy import CheckFailed
from testing.deploy.manifests import Pod, example_secrets, read_manifests
from testing.deploy.rehearsal import rehearse
from testing.test_k8s_local import main
from tests.support import command

needs_a_server = pytest.mark.skipif(
    not all(map(shutil.which, ("etcd", "kube-apiserver", "kubectl"))), reason="no etcd, kube-apiserver and kubectl"
)


def run_pod(k8s):
    return rehearse(Pod([*example_secrets(k8s.folder), *read_manifests(k8s.folder)]), k8s.folder.parent / "pod")


def test_the_cronjobs_command_syncs_on_the_config_that_init_writes(sandbox, k8s):
    os.environ.update(COLLIBRA_BASE_URL=sandbox.collibra_url, SODA_BASE_URL=sandbox.soda_url)
    os.environ.update(COLLIBRA_USERNAME=sandbox.collibra.username, COLLIBRA_PASSWORD=sandbox.collibra.password)
    (k8s.folder / "config.yaml").unlink()
    assert command("--init", "--config", k8s.folder / "config.yaml").code == 0
    sandbox.clear_log()
    assert run_pod(k8s) == 19
    assert sandbox.requests == []


@pytest.mark.parametrize(
    ("name", "old", "new", "error"),
    [
        ("config.yaml", "attribute: collibra_sync", "attribute: on_no_dataset", "made no check asset"),
        ("config.yaml", "000000031107", "000000099999", "exit code 2"),
        ("examples/secret.yaml", "COLLIBRA_PASSWORD", "PASSWORD", "collibra.password"),
    ],
)
def test_a_pod_that_would_not_sync_fails(k8s, name, old, new, error):
    k8s.edit(name, old, new)
    with pytest.raises(CheckFailed, match=error):
        run_pod(k8s)


def test_a_config_that_cannot_be_pointed_at_the_sandbox_is_not_run(k8s, sandbox):
    sandbox.write_config(k8s.folder / "config.yaml")
    with pytest.raises(CheckFailed, match="Not run"):
        run_pod(k8s)
    assert sandbox.requests == []


def test_reports_stay_in_the_pods_folder_and_no_metric_is_pushed(k8s, sandbox, tmp_path):
    url = sandbox.collibra_url
    arguments = [f"--metrics-pushgateway={url}", "--metrics-pushgateway", url, "--report-json=/tmp/r"]
    k8s.edit("cronjob.yaml", '["--verbose"]', json.dumps(arguments))
    assert run_pod(k8s) == 19
    assert sandbox.requests == []
    assert len(list(tmp_path.glob("pod/*/tmp/r"))) == 1


def test_without_the_servers_it_fails_and_leaves_the_current_context_alone(program, tmp_path, capsys):
    os.environ["PATH"] = str(program("kubectl", "exit 0"))
    assert main([]) == 1
    assert "Not on PATH: etcd, kube-apiserver" in capsys.readouterr().err
    assert not (tmp_path / "calls").exists()


def test_a_named_context_is_named_in_each_call_and_its_namespace_deleted(program, tmp_path):
    os.environ["PATH"] = str(program("kubectl", 'case "$*" in *kustomize*) exit 1;; esac'))
    assert main(["--context", "staging"]) == 1
    calls = (tmp_path / "calls").read_text().splitlines()
    assert all(call.startswith("--context=staging ") for call in calls)
    assert "delete namespace soda-collibra-test-" in calls[-1]


@needs_a_server
@pytest.mark.parametrize(
    ("old", "new", "error"),
    [("Etc/UTC", "Mars/Olympus", "unknown time zone"), ("[ALL]", "[CHOWN]", "PodSecurity")],
)
def test_the_server_refuses_a_broken_cronjob(k8s, capsys, old, new, error):
    k8s.edit("cronjob.yaml", old, new)
    assert main([str(k8s.folder)]) == 1
    assert error in capsys.readouterr().err
