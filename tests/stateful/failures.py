"""Which failures are open, by the test's own account of what each run saw. The history database must agree."""

from dataclasses import dataclass

from integration.sandbox import ids
from tests.stateful.runs import report_of


@dataclass
class Known:
    asset_id: str
    # Set while its failure is open.
    since: str | None
    is_cloud: bool
    # A run of recent changes records no new names, so the history may still have the check under this asset.
    former_asset_id: str | None = None


class Failures:
    def __init__(self, world):
        self._world = world
        # By the check's id. A check is left out while the model cannot tell, as when its removal may have been held.
        self._known = {}
        self._fixed = 0
        # By asset id, since when the history has each failure as open.
        self.open = {}
        # The least and the most by which the number of fixed failures may have grown since the last comparison.
        self._newly_fixed = [0, 0]

    def follow(self, run, is_reported=True):
        """Takes in what the run saw, and checks its transitions."""
        kinds = {each["asset_id"]: each["kind"] for each in run.report["transitions"]}
        assert len(kinds) == len(run.report["transitions"]), run
        seen = set()
        for row in run.report["checks"]:
            check_id = row["asset_id"] if run.kind == "core" else row["id"]
            seen.add(check_id)
            wanted = self._follow_check(check_id, row, run)
            if wanted and is_reported:
                assert kinds.get(row["asset_id"]) in wanted, f"{check_id} in the {run}"
        removed = {each["asset_id"] for each in run.report["changes"] if each["action"] in ("retire", "delete")}
        for check_id, known in list(self._known.items()):
            if check_id in seen:
                continue
            if run.kind == "full" and known.is_cloud and run.is_clean and seen:
                assert not (known.since and is_reported) or kinds.get(known.asset_id) == "removed", f"{check_id}, {run}"
                known.since = None
            elif run.options.get("prune") and not known.is_cloud and kinds.get(known.asset_id) == "removed":
                known.since = None  # The scan lacks the check, whose asset may be kept as it is.
            elif known.asset_id in removed or run.report["held"] or run.report["rejects"]:
                del self._known[check_id]

    def _follow_check(self, check_id, row, run):
        """Returns the kinds of transition that the check may have, if the model can tell."""
        is_cloud, known = run.kind != "core", self._known.get(check_id)
        status = self._world.soda.checks[check_id]["evaluationStatus"] if is_cloud else row["status"]
        if status not in ("pass", "warn", "fail"):
            self._newly_fixed[1] += status == "stale"
            if known and status != "stale":
                known.asset_id = row["asset_id"]
                assert row["failing_since"] == known.since or status == "excluded", f"{check_id} in the {run}"
            if status in ("stale", "excluded") and known and known.since != row["failing_since"]:
                del self._known[check_id]
            return None
        assert (row["failing_since"] is None) == (status == "pass"), f"{check_id} in the {run}"
        former = known.former_asset_id or known.asset_id if known and run.options.get("since") else None
        self._known[check_id] = Known(row["asset_id"], row["failing_since"], is_cloud, former)
        if known is None:
            self._newly_fixed[1] += status == "pass"
            return None
        if known.since and status == "pass":
            self._newly_fixed = [count + 1 for count in self._newly_fixed]
            return ["recovered"]
        if known.since:
            assert row["failing_since"] == known.since, f"{check_id} in the {run}"
            return [None, "failing"]
        if status == "pass":
            return [None, "lost"]
        # An asset that already shows the failure was written by a run without this history, which has reported it.
        asset = run.before.assets.get(row["asset_id"])
        return ["failing", None] if asset and asset.value(ids.RESULT) is False else ["failing"]

    def compare_with_history(self, run):
        report = report_of(self._world, "--history", "3650d")
        at_start, started, fixed, removed, at_end = report["counts"].values()
        assert at_start + started - fixed - removed == at_end == len(report["open_failures"]), run
        (least, most), self._newly_fixed = self._newly_fixed, [0, 0]
        assert least <= fixed - self._fixed <= most, run
        self._fixed = fixed
        recorded = self.open = {each["asset_id"]: each["failing_since"] for each in report["open_failures"]}
        for check_id, known in self._known.items():
            since = recorded.get(known.asset_id) or recorded.get(known.former_asset_id)
            assert since == known.since, f"{check_id} after the {run}"
