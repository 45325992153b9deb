"""Checks that the manifests agree with the product. What the API server validates is left to test_k8s_local.py."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from fsspec.registry import known_implementations

from integration.config import Config, load_config
from integration.config.loading import OVERRIDES, check_config
from integration.errors import ConfigError
from integration.sync.result import ExitCode
from testing.deploy import ROOT, CheckFailed
from testing.deploy.launch import config_document, config_path, flags_of, take
from testing.deploy.literal_secrets import SECRET_KEYS, literal_secrets
from testing.deploy.manifests import CRONJOB, HISTORY_CLAIM, STATE_HOME, Json, Pod, absolute, dig, entries

# After SIGTERM, a run waits for its writes, writes its reports and waits for the Pushgateway.
_MIN_GRACE_SECONDS = 30
_VARIABLES = {"SODA_COLLIBRA_CONFIG", "SODA_COLLIBRA_DEBUG", *(name for names in OVERRIDES.values() for name in names)}
_SECRET_VARIABLES = {name for key in SECRET_KEYS for name in OVERRIDES.get(key, ())}
# Read by Python, by requests, by platformdirs, or by the clients of buckets.
_LIBRARY_VARIABLES = re.compile(
    r"(?i:(https?|no|all)_proxy)|TZ|TMPDIR|LANG|XDG_STATE_HOME|REQUESTS_CA_BUNDLE"
    r"|(PYTHON|AWS_|AZURE_|GOOGLE_|FSSPEC_)\w+"
)
_PROGRAM_FILES = ("/app/main.py", "/app/integration", "/opt/venv")
_EXTRAS = ROOT / "requirements-extras"
_NOT_RETRIED = {int(ExitCode.BAD_USAGE), int(ExitCode.NEEDS_ATTENTION)}
# The ceiling of the benchmark at 10,000 checks.
_LEAST_MEMORY = 200 * 10**6
_UNITS = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


def find_problems(documents: list[Json], examples: list[Json]) -> list[str]:
    """`examples` are the Secrets to assume in place of those that are created by hand."""
    pod = Pod([*examples, *documents])
    problems = [*pod.problems, *_placeholders(documents, examples)]
    own_rules = (_deployment,) if pod.kind == "Deployment" else (_schedule, retry_problems)
    for rule in (_command, _variables, _mounts, _claims, _config, *own_rules, _memory_limit):
        try:
            problems.extend(rule(pod))
        except CheckFailed as error:
            problems.append(str(error))
    return list(dict.fromkeys(problems))


def _placeholders(documents: list[Json], examples: list[Json]) -> Iterator[str]:
    shown = {pair for example in examples for pair in entries(example).items()}
    for secret in (each for each in documents if each["kind"] == "Secret"):
        if not shown.isdisjoint(entries(secret).items()):
            yield f"Applying would put the example's values in the Secret {dig(secret, 'metadata.name')}. Leave it out."


def _command(pod: Pod) -> Iterator[str]:
    for field in ("command", "workingDir"):
        if field in pod.container:
            yield f"The container sets {field}. The image's is right: give only flags, in args."
    flags = flags_of(pod)
    for name in ("demo", "init", "test_soda", "test_collibra", "test_notify", "receive_samples"):
        if getattr(flags, name):
            yield f"args: with --{name.replace('_', '-')} the {pod.kind} would never sync."
    if bool(flags.watch) != (pod.kind == "Deployment"):
        yield "args: a Deployment needs --watch, and a CronJob must not have it."
    for name in ("report_json", "report_html", "report_csv", "metrics_file", "heartbeat_file"):
        if (path := getattr(flags, name)) and not pod.can_write(str(path)) and path.parent.name != "dev":
            yield f"args: {path} is on no writable volume."


def _variables(pod: Pod) -> Iterator[str]:
    for variable in pod.container.get("env") or ():
        if variable["name"] in _SECRET_VARIABLES and variable.get("value"):
            yield f"{variable['name']} is written out in the {pod.kind}. Move it to the Secret."
    texts = [*pod.files.values(), *map(str, pod.container.get("args") or ())]
    named = {name for text in texts for name in re.findall(r"\$[{(](\w+)[})]", text)}
    for name in sorted(pod.environment.keys() - _VARIABLES - named):
        if not _LIBRARY_VARIABLES.fullmatch(name):
            yield f"Nothing reads the variable {name}."


def _mounts(pod: Pod) -> Iterator[str]:
    for mount in pod.mounts:
        if hidden := [each for each in _PROGRAM_FILES if PurePosixPath(each).is_relative_to(mount["mountPath"])]:
            yield f"The mount at {mount['mountPath']} hides {hidden[0]}."
    if not dig(pod.container, "securityContext.readOnlyRootFilesystem"):
        yield "securityContext needs readOnlyRootFilesystem: true."
    if not pod.can_write(folder := pod.environment.get("TMPDIR", "/tmp")):
        yield f"{folder} is on no writable volume."


def _config(pod: Pod) -> Iterator[str]:
    path, warnings = config_path(pod), list[str]()
    document = config_document(pod, warnings)
    yield from (f"{path}: {problem}" for problem in literal_secrets(document))
    if (bundle := take(document, "http", "ca_bundle")) and absolute(bundle) not in pod.files:
        yield f"{path}: http.ca_bundle: nothing is mounted at {bundle}."
    try:
        check_config(document, pod.environment)
        # Unlike in --validate, the pod's variables are known, so a missing one is an error.
        config = load_config(document, environment=pod.environment)
    except ConfigError as error:
        warnings += error.faults
    else:
        warnings += config.warnings
        yield from _settings(pod, config)
    yield from (re.sub(r"^config:", lambda _: f"{path}:", each) for each in warnings)


def _settings(pod: Pod, config: Config) -> Iterator[str]:
    # The sync writes rejected records, but only reads samples.
    yield from _location(pod, "rejects.location", config.rejects.location, writes=True)
    yield from _location(pod, "failed_rows.location", config.failed_rows.location, writes=False)
    yield from _history(pod, config.history.url.get_secret_value().strip())
    if pod.spec.get("terminationGracePeriodSeconds", 30) < _MIN_GRACE_SECONDS:
        yield f"terminationGracePeriodSeconds must be at least {_MIN_GRACE_SECONDS}, so that a stopped run can report."


def _location(pod: Pod, key: str, location: str, writes: bool) -> Iterator[str]:
    protocol, _, path = location.partition("://") if "://" in location else ("file", "", location)
    if protocol not in ("file", "local"):
        package = known_implementations.get(protocol, {}).get("class", "fsspec").partition(".")[0]
        if package == "fsspec":
            yield f"{key}: {protocol}:// is neither a folder nor a bucket."
        elif not _is_in_an_extra(package):
            yield f"{key}: the image cannot open {protocol}:// URLs, because none of its EXTRAS installs {package}."
    elif path and not (pod.can_write(path) if writes else pod.mount_of(path)):
        yield f"{key}: {path} is on no {'writable ' if writes else ''}volume."


def _history(pod: Pod, url: str) -> Iterator[str]:
    """The URL is a secret, so no message quotes it."""
    if url.lower() == "none" or re.match(r"postgres(ql)?(\+\w+)?://", url):
        return
    path = f"{pod.environment.get('XDG_STATE_HOME') or STATE_HOME}/soda-collibra-sync/history.db"
    if sqlite := re.match(r"sqlite(?:\+\w+)?:///([^?]+)", url):
        path = sqlite[1]
    elif url:
        yield "history.url must be an SQLite URL, a PostgreSQL URL or none."
        return
    # SQLite writes its journal beside the file, so the whole folder must be on the volume.
    folder = str(PurePosixPath(path).parent)
    volume, subject = pod.volume_of(folder), "The folder of history.url" if url else f"The history's folder {folder}"
    claim = volume.get("persistentVolumeClaim")
    if not volume or not pod.can_write(folder) or dig(claim, "readOnly"):
        yield f"{subject} is on no writable volume. Mount one, or set history.url to PostgreSQL or none."
    elif "emptyDir" in volume or "ephemeral" in volume:
        yield f"{subject} is on a volume that is deleted with the pod. Use a PersistentVolumeClaim."
    elif claim and dig(pod.spec, "securityContext.fsGroup") is None:
        yield "The pod's securityContext needs fsGroup, or the image's user cannot write to the history's volume."


def _claims(pod: Pod) -> Iterator[str]:
    """Only the shipped claim is required, because a user's own may have been created separately."""
    names = {dig(volume, "persistentVolumeClaim.claimName") for volume in pod.spec.get("volumes") or ()}
    if HISTORY_CLAIM in names and ("PersistentVolumeClaim", HISTORY_CLAIM) not in pod.objects:
        yield f"The pod needs the PersistentVolumeClaim {HISTORY_CLAIM}, which is not in the manifests."


def _is_in_an_extra(package: str) -> bool:
    """Whether EXTRAS can install the package. The manifests do not show which extras an image was built with."""
    pins = (file.read_text(encoding="utf-8-sig") for file in _EXTRAS.glob("*.txt"))
    return any(re.search(rf"(?im)^\s*{package}==", each) for each in pins)


def _schedule(pod: Pod) -> Iterator[str]:
    if pod.schedule.get("concurrencyPolicy") != "Forbid":
        yield "concurrencyPolicy must be Forbid, or runs overlap."
    for holder, field in ((pod.schedule, "timeZone"), (pod.job, "activeDeadlineSeconds")):
        if not holder.get(field):
            yield f"{field} is not set."


def _deployment(pod: Pod) -> Iterator[str]:
    if pod.schedule.get("replicas", 1) > 1 or dig(pod.schedule, "strategy.type") != "Recreate":
        yield "The Deployment needs one replica and the strategy Recreate, or runs overlap."
    if ("CronJob", CRONJOB) in pod.objects:
        yield "The CronJob would run beside the Deployment. Remove it."
    heartbeat = flags_of(pod).heartbeat_file
    if not heartbeat or str(heartbeat) not in " ".join(dig(pod.container, "livenessProbe.exec.command") or ()).split():
        yield "The livenessProbe must read the file of --heartbeat-file."


def retry_problems(pod: Pod) -> Iterator[str]:
    # The API server accepts a podFailurePolicy only with restartPolicy: Never.
    for code in sorted(_NOT_RETRIED):
        if _action_on(pod, code) != "FailJob":
            yield f"podFailurePolicy must fail the job on exit code {code}, which a retry does not fix."


def _action_on(pod: Pod, code: int) -> str | None:
    """The first rule that matches decides."""
    for rule in dig(pod.job, "podFailurePolicy.rules") or ():
        codes = rule.get("onExitCodes")
        applies = codes and codes.get("containerName") in (None, pod.container.get("name"))
        if applies and (code in codes["values"]) == (codes["operator"] == "In"):
            return rule["action"]
    return None


def _memory_limit(pod: Pod) -> Iterator[str]:
    if memory(pod, "limits") < _LEAST_MEMORY:
        yield f"resources.limits.memory is under {_LEAST_MEMORY // 10**6} MB: see docs/performance.md."


def memory(pod: Pod, kind: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(\w*)", str(dig(pod.container, f"resources.{kind}.memory")))
    if not found or found[2] not in _UNITS:
        raise CheckFailed(f"resources.{kind}.memory needs a size such as 256Mi.")
    return float(found[1]) * _UNITS[found[2]]
