import os
import shutil

import pytest
import yaml

from integration.sandbox import Sandbox, ids, shop
from testing import validate_k8s
from testing.deploy.manifests import BASE, Pod, read_manifests
from testing.test_k8s_local import main
from tests.support import command

needs_a_server = pytest.mark.skipif(
    not all(map(shutil.which, ("etcd", "kube-apiserver", "kubectl"))), reason="no etcd, kube-apiserver and kubectl"
)


def test_the_cronjobs_flags_and_config_sync_the_sandbox(tmp_path):
    pod = Pod(read_manifests(BASE))
    config = yaml.safe_load(pod.files["/app/config.yaml"])
    with Sandbox() as sandbox:
        shop.stock(sandbox)
        config["soda"]["base_url"] = sandbox.soda_url
        sandbox.collibra.add_domain("Checks", id=config["collibra"]["domains"]["soda_collibra_default_domain"])
        (tmp_path / "mounted.yaml").write_text(yaml.safe_dump(config))
        os.environ.update(
            SODA_API_KEY_ID=sandbox.soda.api_key_id,
            SODA_API_KEY_SECRET=sandbox.soda.api_key_secret,
            COLLIBRA_BASE_URL=sandbox.collibra_url,
            COLLIBRA_USERNAME=sandbox.collibra.username,
            COLLIBRA_PASSWORD=sandbox.collibra.password,
        )
        assert command(*pod.args, "--config", tmp_path / "mounted.yaml").code == 0
        assert len(sandbox.collibra.assets_of(ids.METRIC)) == 19


def test_the_config_that_init_writes_is_valid_in_the_cronjob(sandbox, k8s):
    os.environ.update(COLLIBRA_BASE_URL=sandbox.collibra_url, SODA_BASE_URL=sandbox.soda_url)
    os.environ.update(COLLIBRA_USERNAME=sandbox.collibra.username, COLLIBRA_PASSWORD=sandbox.collibra.password)
    (k8s.folder / "config.yaml").unlink()
    assert command("--init", "--config", k8s.folder / "config.yaml").code == 0
    assert validate_k8s.main([str(k8s.folder)]) == 0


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
