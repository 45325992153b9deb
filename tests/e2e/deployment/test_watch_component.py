import pytest

from testing import test_k8s_local, validate_k8s
from testing.deploy.manifests import BASE, Pod, read_manifests
from tests.e2e.deployment.test_cluster import needs_a_server


def test_the_component_replaces_the_cronjob(k8s):
    k8s.edit("kustomization.yaml", "# components:", "components:")
    kinds = sorted(each["kind"] for each in read_manifests(k8s.folder))
    assert kinds == ["ConfigMap", "Deployment", "PersistentVolumeClaim"]
    assert validate_k8s.main([str(k8s.folder)]) == 0


def test_the_two_pods_differ_only_in_how_they_run_and_in_their_memory_limit():
    pods = [Pod(read_manifests(BASE, watch)) for watch in (False, True)]
    for pod in pods:
        pod.spec.pop("restartPolicy", None)
        pod.container.pop("livenessProbe", None)
        pod.container.pop("args")
    assert [pod.container["resources"]["limits"].pop("memory") for pod in pods] == ["1536Mi", "2Gi"]
    assert pods[0].spec == pods[1].spec


@pytest.mark.parametrize(
    ("name", "old", "new", "error"),
    [
        ("deployment.yaml", "replicas: 1", "replicas: 2", "one replica"),
        ("deployment.yaml", "Recreate", "RollingUpdate", "Recreate"),
        ("deployment.yaml", '"--watch=60s", "--heartbeat-file=/tmp/heartbeat", ', "", "a Deployment needs --watch"),
        ("deployment.yaml", "find /tmp/heartbeat", "find /tmp/other", "livenessProbe"),
        ("deployment.yaml", "=/tmp/heartbeat", "=/app/heartbeat", "no writable volume"),
        ("delete-cronjob.yaml", "name: soda", "name: other", "beside the Deployment"),
    ],
)
def test_a_broken_deployment_fails(k8s, capsys, name, old, new, error):
    k8s.edit(f"watch/{name}", old, new)
    assert validate_k8s.main([str(k8s.folder), "--watch"]) == 1
    assert error in capsys.readouterr().err


@needs_a_server
def test_the_server_admits_the_deployment():
    assert test_k8s_local.main(["--watch"]) == 0
