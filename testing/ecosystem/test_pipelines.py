"""The recipes of docs/pipelines.md, taken from the page. Needs Airflow 2 in this environment, and actionlint."""

import getpass
import json
import os
import platform
import re
import subprocess
import sys
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from integration.sandbox import shop
from tests.support import ROOT, Tool


def recipe(name):
    """The code block that starts with this file name in a comment."""
    guide = (ROOT / "docs" / "pipelines.md").read_text(encoding="utf-8")
    return re.search(rf"^```\w+\n(# {re.escape(name)}\n.*?)^```", guide, re.MULTILINE | re.DOTALL)[1]


def shell(script, variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, **variables}
    return subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, encoding="utf-8")


@pytest.fixture
def tool(sandbox, tmp_path):
    shop.stock(sandbox)
    return Tool(sandbox, tmp_path)


@pytest.fixture
def credentials(tool):
    """Writes a config.yaml with the sandbox's URLs and no credentials, and returns those as environment variables."""
    soda, collibra = tool.config["soda"], tool.config["collibra"]
    variables = {
        "SODA_API_KEY_ID": soda.pop("api_key_id"),
        "SODA_API_KEY_SECRET": soda.pop("api_key_secret"),
        "COLLIBRA_USERNAME": collibra.pop("username"),
        "COLLIBRA_PASSWORD": collibra.pop("password"),
    }
    tool.set("environment_overrides", True)
    tool.sandbox.write_config("config.yaml", tool.config)
    return variables


@pytest.fixture(scope="session")
def airflow_database(tmp_path_factory):
    # Airflow reads its settings on import. Some 2.x releases collect usage data unless it is turned off.
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        del os.environ[name]
    os.environ.update(
        AIRFLOW_HOME=str(tmp_path_factory.mktemp("airflow")),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        AIRFLOW__USAGE_DATA_COLLECTION__ENABLED="false",
        SCARF_ANALYTICS="false",
    )
    from airflow.utils.db import initdb

    initdb(load_connections=False)


@pytest.fixture
def run_dag(airflow_database, credentials, monkeypatch, tmp_path):
    """Runs the DAG, and returns its task instance."""
    from airflow.models import DagBag

    for name, value in credentials.items():
        monkeypatch.setenv(name, value)
    Path("soda_collibra_dag.py").write_text(recipe("soda_collibra_dag.py"), encoding="utf-8")
    # A worker's current folder is not the DAGs folder.
    monkeypatch.chdir(os.environ["AIRFLOW_HOME"])

    def run(**conf):
        # A worker parses the file for each run. A reused DAG object would keep the previous run's params.
        bag = DagBag(tmp_path)
        assert bag.import_errors == {}
        dag = bag.dags["soda_collibra"]
        dag.get_task("sync").retry_delay = timedelta(0)
        return dag.test(run_conf=conf).get_task_instance("sync")

    return run


def test_the_dag_syncs_one_dataset_and_then_all(tool, run_dag):
    narrowed = run_dag(datasets=["orders"])
    assert narrowed.state == "success"
    assert 0 < narrowed.xcom_pull("sync")["checks_created"] == len(tool.assets()) < len(tool.sandbox.soda.checks)

    assert run_dag().state == "success"
    assert len(tool.assets()) == len(tool.sandbox.soda.checks)


def test_the_history_works_with_airflows_sqlalchemy(run_dag, tmp_path):
    failing = run_dag().xcom_pull("sync")["checks_failing"]

    ran = shell(f"cd '{tmp_path}' && soda-collibra --history 1d --report-json history.json && soda-collibra --demo", {})

    assert ran.returncode == 0, ran.stderr
    assert json.loads((tmp_path / "history.json").read_bytes())["counts"]["failing_at_end"] >= failing > 0


def test_the_dag_retries_a_failed_run(collibra, run_dag):
    collibra.password = "changed"

    task = run_dag()

    assert (task.state, task.try_number) == ("failed", 3)


def test_the_dag_does_not_retry_an_invalid_argument_or_held_changes(tool, run_dag):
    invalid = run_dag(datasets=["no-such-dataset"])
    assert (invalid.state, invalid.try_number) == ("failed", 1)

    assert run_dag().state == "success"
    tool.sandbox.soda.checks.clear()
    held = run_dag()
    assert (held.state, held.try_number) == ("failed", 1)


def test_actionlint_accepts_the_workflow():
    ran = subprocess.run(["actionlint", "-"], input=recipe("soda-collibra.yml"), capture_output=True, encoding="utf-8")

    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize(("dataset", "syncs_all"), [("", True), ("ord*", False)])
def test_the_workflows_sync_step_writes_the_report_that_it_uploads(tool, credentials, dataset, syncs_all):
    *_, sync, upload = yaml.safe_load(recipe("soda-collibra.yml"))["jobs"]["sync"]["steps"]
    context = {"inputs.dataset": dataset} | {f"secrets.{name}": value for name, value in credentials.items()}
    variables = {name: context[expression.strip("${ }")] for name, expression in sync["env"].items()}
    # The shell would expand an unquoted glob to this name.
    Path("ordinary-file").touch()

    ran = shell(sync["run"], variables)

    assert ran.returncode == 0, ran.stderr
    assert tool.assets()
    assert (len(tool.assets()) == len(tool.sandbox.soda.checks)) is syncs_all
    assert tool.asset("Order id is unique").display_name in Path(upload["with"]["path"]).read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="The ZIP file has Linux wheels")
def test_the_handler_syncs_from_the_zip_file(tool, credentials):
    Path("soda-collibra-sync").symlink_to(ROOT)
    script = recipe("build-lambda.sh").replace("3.13", platform.python_version()).replace("x86_64", platform.machine())
    # The tests' HOME has neither the user's pip settings nor the cache.
    built = shell(script, {"HOME": str(Path(f"~{getpass.getuser()}").expanduser())})
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile("function.zip") as archive:
        archive.extractall("task")

    # -S hides this environment's packages, so every import must come from the ZIP file.
    ran = shell("cd task && python -S -c 'from integration.aws_lambda import handler; handler({}, None)'", credentials)

    assert ran.returncode == 0, ran.stderr
    assert len(tool.assets()) == len(tool.sandbox.soda.checks)
