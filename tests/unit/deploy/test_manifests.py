import os
import subprocess
import time

import pytest
import yaml

from testing.deploy.manifests import BASE, Pod, example_secrets, read_manifests
from testing.deploy.rules import memory
from testing.validate_k8s import main

JOB, CONFIG, SECRET, KUSTOMIZATION = "cronjob.yaml", "config.yaml", "examples/secret.yaml", "kustomization.yaml"
ARGS = 'args: ["--verbose"]'
CLAIM = "persistentVolumeClaim:\n                claimName: soda-collibra-integration-history"
HISTORY_URL = "# SODA_COLLIBRA_HISTORY_URL: postgresql://soda_collibra:replace-me@postgres.example/soda_collibra"


def with_env(entry):
    return f"{ARGS}\n              env: [{entry}]"


def from_secret(key):
    reference = f"{{name: soda-collibra-integration-envs, key: {key}}}"
    return with_env(f"{{name: SODA_CLOUD_API_KEY_ID, valueFrom: {{secretKeyRef: {reference}}}}}")


@pytest.mark.parametrize(
    ("name", "old", "new", "error"),
    [
        (JOB, "--verbose", "--verbos", "unrecognized arguments: --verbos"),
        (JOB, "--verbose", "--demo", "would never sync"),
        (JOB, "--verbose", "--report-json=run.json", "run.json is on no writable volume"),
        (JOB, "--verbose", "--config=/etc/other.yaml", "No config is mounted at /etc/other.yaml"),
        (JOB, ARGS, "command: [python, main.py]", "sets command"),
        (JOB, ARGS, with_env("{name: SODA_COLIBRA_DEBUG, value: 'true'}"), "Nothing reads the variable"),
        (JOB, ARGS, with_env("{name: COLLIBRA_PASSWORD, value: hunter2}"), "Move it to the Secret"),
        (JOB, ARGS, with_env("{value: x}"), "lacks its field 'name'"),
        (JOB, ARGS, with_env("text"), "wrong kind of value"),
        (JOB, ARGS, from_secret("KEY_ID"), "has no key KEY_ID"),
        (JOB, ARGS, "args: [hunter2", "not valid YAML, at line"),
        (JOB, "name: soda-collibra-integration\n", "name: sync\n", "no CronJob named"),
        (JOB, "integration-envs", "envs", "needs the Secret soda-collibra-envs"),
        (JOB, "integration-config", "config", "needs the ConfigMap soda-collibra-config"),
        (JOB, "subPath: config.yaml", "subPath: config.yml", "has no file config.yml"),
        (JOB, "mountPath: /app/config.yaml", "mountPath: /config.yaml", "No config is mounted"),
        (JOB, "mountPath: /tmp", "mountPath: /app", "hides /app/main.py"),
        (JOB, "mountPath: /tmp", "mountPath: /data", "/tmp is on no writable volume"),
        (JOB, "mountPath: /var/lib/soda-collibra-sync", "mountPath: /data", "sync is on no writable volume"),
        (JOB, "lib/soda-collibra-sync", "lib/soda-collibra-sync/history.db", "sync is on no writable volume"),
        (JOB, CLAIM, "emptyDir: {}", "deleted with the pod"),
        (JOB, CLAIM, f"{CLAIM}\n                readOnly: true", "sync is on no writable volume"),
        (JOB, "fsGroup: 10001", "", "needs fsGroup"),
        (JOB, ARGS, with_env("{name: XDG_STATE_HOME, value: /tmp}"), "deleted with the pod"),
        (JOB, ARGS, with_env("{name: SODA_COLLIBRA_HISTORY_URL, value: 'postgresql://a:hunter2@b/c'}"), "the Secret"),
        (SECRET, HISTORY_URL, "SODA_COLLIBRA_HISTORY_URL: sqlite:///hunter2/history.db", "on no writable volume"),
        (SECRET, HISTORY_URL, "SODA_COLLIBRA_HISTORY_URL: mysql://a:hunter2@b/c", "must be an SQLite URL"),
        (KUSTOMIZATION, "- history.yaml", "", "needs the PersistentVolumeClaim"),
        (JOB, "Forbid", "Allow", "runs overlap"),
        (JOB, "timeZone: Etc/UTC", "", "timeZone is not set"),
        (JOB, "activeDeadlineSeconds: 1800", "", "activeDeadlineSeconds is not set"),
        (JOB, "[2, 3]", "[2]", "exit code 3"),
        (JOB, "operator: In", "operator: NotIn", "exit code 2"),
        (JOB, "operator: In", "operator: In\n              containerName: other", "exit code 2"),
        (JOB, "PeriodSeconds: 90", "PeriodSeconds: 29", "must be at least 30"),
        (JOB, "readOnlyRootFilesystem: true", "", "readOnlyRootFilesystem"),
        (JOB, "memory: 1536Mi", "memory: 128Mi", "under 200 MB"),
        (JOB, "memory: 1536Mi", "memory: 1GB", "needs a size"),
        (CONFIG, "sync_monitors: true", "sync_monitors: maybe", "/app/config.yaml: soda.general.sync_monitors"),
        (CONFIG, "sync_monitors:", "sync_monitor:", "Unknown key"),
        (CONFIG, "sync_monitors: true", "sync_monitors: [", "/app/config.yaml, line"),
        (CONFIG, "${COLLIBRA_PASSWORD}", "hunter2", "collibra.password is written out"),
        (CONFIG, "collibra_sync\n", "${MARK}\n", "The variable MARK is not set"),
        (CONFIG, "\nsoda:", "\nrejects: {location: rejects}\nsoda:", "rejects is on no writable volume"),
        (CONFIG, "\nsoda:", "\nrejects: {location: 'file:///data'}\nsoda:", "/data is on no writable volume"),
        (CONFIG, "\nsoda:", "\nrejects: {location: 'oci://bucket'}\nsoda:", "none of its EXTRAS installs ocifs"),
        (CONFIG, "\nsoda:", "\nfailed_rows: {location: 's4://bucket'}\nsoda:", "neither a folder nor a bucket"),
        (CONFIG, "\nsoda:", "\nfailed_rows: {location: /samples}\nsoda:", "/samples is on no volume"),
        (CONFIG, "\nsoda:", "\nhttp: {ca_bundle: /etc/ca.pem}\nsoda:", "nothing is mounted at /etc/ca.pem"),
        (SECRET, "  COLLIBRA_PASSWORD: replace-me", "", "collibra.password"),
        (SECRET, "SODA_API_KEY_ID", "SODA_KEY_ID", "Nothing reads the variable SODA_KEY_ID"),
        (KUSTOMIZATION, "- cronjob.yaml", f"- cronjob.yaml\n  - {SECRET}", "the example's values"),
        (KUSTOMIZATION, "- cronjob.yaml", "- cron.yaml", "Cannot read"),
        (KUSTOMIZATION, "- config.yaml", "- settings.yaml", "Cannot read"),
        (KUSTOMIZATION, "images:", "patches: []\nimages:", "kubectl kustomize"),
    ],
)
def test_a_broken_manifest_fails(k8s, capsys, name, old, new, error):
    k8s.edit(name, old, new)
    assert main([str(k8s.folder)]) == 1
    output = capsys.readouterr()
    assert error in output.err
    assert "hunter2" not in output.err
    assert output.out == ""


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (JOB, "--verbose", "--report-json=/tmp/run.json"),
        (JOB, ARGS, with_env("{name: https_proxy, value: 'http://proxy.example'}")),
        (JOB, ARGS, from_secret("SODA_API_KEY_ID")),
        (JOB, "apiVersion", "\ufeffapiVersion"),
        (CONFIG, "\nsoda:", "\nfailed_rows: {location: 'file:///tmp/samples'}\nsoda:"),
        (SECRET, "USERNAME: replace-me\n  COLLIBRA_PASSWORD", "CLIENT_ID: replace-me\n  COLLIBRA_CLIENT_SECRET"),
    ],
)
def test_a_valid_change_passes(k8s, name, old, new):
    k8s.edit(name, old, new)
    assert main([str(k8s.folder)]) == 0


@pytest.mark.parametrize("setting", [HISTORY_URL.removeprefix("# "), "SODA_COLLIBRA_HISTORY_URL: none"])
def test_a_history_that_is_elsewhere_or_off_needs_no_volume(k8s, setting):
    k8s.edit(JOB, CLAIM, "emptyDir: {}")
    k8s.edit(SECRET, HISTORY_URL, setting)
    assert main([str(k8s.folder)]) == 0


@pytest.mark.parametrize("protocol", ["s3", "gs", "az"])
def test_a_bucket_passes_if_an_extra_installs_its_package(k8s, protocol):
    k8s.edit(CONFIG, "\nsoda:", f"\nrejects: {{location: '{protocol}://bucket/rejects'}}\nsoda:")
    assert main([str(k8s.folder)]) == 0


def test_the_migration_patch_gives_the_job_the_bases_deadline():
    patch = yaml.safe_load((BASE / "migration/cronjob-patch.yaml").read_text())
    base = Pod(read_manifests(BASE))
    assert patch["spec"]["jobTemplate"]["spec"]["activeDeadlineSeconds"] == base.job["activeDeadlineSeconds"]


def test_a_rendered_file_is_checked_too(tmp_path):
    rendered, text = tmp_path / "all.yaml", yaml.safe_dump_all(read_manifests(BASE))
    rendered.write_text(text)
    assert main([str(rendered)]) == 0
    rendered.write_text(text.replace("--verbose", "--loud"))
    assert main([str(rendered)]) == 1


def test_the_base_has_room_for_the_benchmarks_ceilings():
    pod = Pod([*example_secrets(BASE), *read_manifests(BASE)])
    assert memory(pod, "requests") >= 200e6
    assert pod.job["activeDeadlineSeconds"] >= (pod.job["backoffLimit"] + 1) * 7 * 60


@pytest.mark.parametrize(("minutes_old", "is_alive"), [(0, True), (14, True), (16, False), (None, False)])
def test_the_liveness_probe_needs_a_recent_heartbeat(tmp_path, minutes_old, is_alive):
    heartbeat = tmp_path / "heartbeat"
    if minutes_old is not None:
        heartbeat.touch()
        os.utime(heartbeat, (time.time() - minutes_old * 60,) * 2)
    probe = Pod(read_manifests(BASE, watch=True)).container["livenessProbe"]["exec"]["command"]
    command = [each.replace("/tmp/heartbeat", heartbeat.name) for each in probe]
    assert (subprocess.run(command, cwd=tmp_path, check=False).returncode == 0) == is_alive
