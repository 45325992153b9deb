import os
import re
from pathlib import Path

from integration.report.metrics import write_metrics
from integration.sync.coverage import Coverage
from integration.sync.result import RunResult
from tests.metrics import samples
from tests.support import ROOT


def test_the_metrics_file_is_written_through_a_link():
    Path("link.prom").symlink_to("sync.prom")

    write_metrics(RunResult(), Path("link.prom"))

    assert Path("link.prom").is_symlink()
    assert samples(Path("sync.prom").read_text(encoding="utf-8"))["exit_code"] == 0


def test_the_metrics_file_may_be_a_pipe():
    reader, writer = os.pipe()
    write_metrics(RunResult(), Path(f"/dev/fd/{writer}"))
    os.close(writer)

    with os.fdopen(reader, encoding="utf-8") as pipe:
        assert samples(pipe.read())["exit_code"] == 0


def test_a_damaged_metrics_file_is_replaced():
    path = Path("sync.prom")
    path.write_bytes(b"\xff{ not metrics")

    write_metrics(RunResult(), path)

    assert samples(path.read_text(encoding="utf-8"))["exit_code"] == 0


def test_the_docs_name_every_metric():
    write_metrics(RunResult(coverage=Coverage(())), Path("sync.prom"))
    page = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")

    written = re.findall(r"# TYPE (\w+)", Path("sync.prom").read_text(encoding="utf-8"))

    assert re.findall(r"(?m)^\| `(soda_collibra_\w+)", page) == written
