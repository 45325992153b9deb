"""--test-write: writes each configured attribute and relation on a temporary asset, and reports each step."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from integration.attributes.checks import LINK, SAMPLE
from integration.attributes.tables import SUMMARY_ATTRIBUTES
from integration.collibra.client import CollibraClient, asset_url
from integration.collibra.model import RelationUse, StoredValue
from integration.collibra.read.metamodel import read_configured_metamodel
from integration.collibra.resolve.config import ResolvedConfig, domain_keys
from integration.collibra.resolve.resolver import resolve_config
from integration.collibra.values import AttributeType, InvalidValue
from integration.commands.write_test.temporary_asset import ASSET_ID, ASSET_NAME, TemporaryAsset
from integration.config import Config
from integration.config.schema import CUSTOM_KEY
from integration.errors import ServiceError, SyncError
from integration.model import Code, Link, Links
from integration.sync.result import ExitCode
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.json_values import Json

_CHECK_TYPE_KEY = "collibra.asset_types.soda_check_asset_type"
# The built-in attributes that a sync writes as something other than plain text.
_TEXT_FORMS: dict[str, Literal["code", "link"]] = {
    "check_definition_attribute": "code",
    "check_failed_rows_query_attribute": "code",
    "check_incidents_attribute": "link",
    LINK: "link",
    SAMPLE: "link",
}
_TEXT = "Test: a < b && c > 'd' \"e\" <b>not bold</b> &amp; café"
_CODE = "checks for test:\n  - failed rows:\n      fail condition: a <b && c > 'd' -- &amp; café"
_URL = "https://example.com/test-write?a=1&b=2"


@dataclass(frozen=True, slots=True)
class _Relation:
    key: str
    use: RelationUse
    # What is at the other end, and the filter that lists such assets.
    noun: str
    query: Json


class _Steps:
    """Prints each step as it ends, so that an interrupted test still shows what it found."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self.counts: Counter[str] = Counter()

    def report(self, status: Literal["ok", "FAILED", "skipped"], key: str, detail: str) -> None:
        self.counts[status] += 1
        self._say(f"  {status:<8}{key}: {' '.join(detail.splitlines())}")

    @contextmanager
    def attempt(self, key: str, action: str) -> Iterator[None]:
        """Report an error as a failed step, and go on with the next one."""
        try:
            yield
        except (ServiceError, InvalidValue) as error:
            self.report("FAILED", key, f"cannot {action}. {error}")


def run_write_test(config: Config, cancel: CancelToken, say: Callable[[str], None]) -> ExitCode:
    steps = _Steps(say)
    with closing(CollibraClient(config, cancel)) as client:
        resolved = resolve_config(config, read_configured_metamodel(client, config))
        say(f'Write test at {config.collibra.base_url} with the asset "{ASSET_NAME}", id {ASSET_ID}:')
        for key, message in resolved.errors.items():
            steps.report("FAILED", key, message)
        _WriteTest(config, resolved, client, steps).run()
    counts = steps.counts
    verdict = "failed" if counts["FAILED"] else "passed"
    say(f"The write test {verdict}: {counts['ok']} ok, {counts['FAILED']} failed, {counts['skipped']} skipped.")
    return ExitCode.FAILED if counts["FAILED"] else ExitCode.IN_SYNC


class _WriteTest:
    def __init__(self, config: Config, resolved: ResolvedConfig, client: CollibraClient, steps: _Steps) -> None:
        self._config = config
        self._resolved = resolved
        self._client = client
        self._steps = steps
        self._asset = TemporaryAsset(client)

    def run(self) -> None:
        if self._asset.exists() and not self._delete("deleted the asset of an earlier test"):
            return
        try:
            if self._create():
                # The asset never has a relation and a value at once, so it never counts in a real table's score.
                relations = _configured_relations(self._resolved)
                for relation in relations:
                    self._test_relation(relation)
                if any(self._asset.relations(relation.use) for relation in relations):
                    reason = "not written, because a relation remains and they would change a real table's score"
                    self._steps.report("FAILED", "collibra.attribute_types", reason)
                else:
                    self._test_attributes()
        finally:
            if self._asset.may_exist:
                self._delete("deleted, and confirmed to be gone")
        if any(getattr(self._config.table_summary, key) for key in SUMMARY_ATTRIBUTES):
            self._steps.report("skipped", "table_summary", "not tested, because that would write to a real table")

    def _create(self) -> bool:
        resolved = self._resolved
        ids = resolved.domain_ids
        domains = [(key, ids[given]) for key, given in domain_keys(self._config).items() if given in ids]
        if not resolved.check_type or not domains:
            self._steps.report("FAILED", "temporary asset", "cannot be created without a valid asset type and domain")
            return False
        domain_key, domain = domains[0]
        place = f'"{resolved.names[domain]}" ({domain_key})'
        try:
            self._asset.create(resolved.check_type, domain)
        except ServiceError as error:
            self._steps.report("FAILED", _CHECK_TYPE_KEY, f"cannot create the asset in {place}. {error}")
            return False
        self._steps.report("ok", _CHECK_TYPE_KEY, f"created the asset in {place}")
        for key, other in domains:
            if other != domain:
                self._steps.report("skipped", key, "not tested, because the test writes to one domain only")
        return True

    def _test_relation(self, relation: _Relation) -> None:
        key, noun = relation.key, relation.noun
        with self._steps.attempt(key, f"create and delete a relation to a {noun}"):
            # With a cursor, Collibra does not count the matching assets, of which there may be millions.
            others = self._client.first_rows("/assets", {**relation.query, "cursor": ""}, limit=1)
            if not others:
                self._steps.report("skipped", key, f"not tested, because the account can see no {noun}")
                return
            stored = self._asset.add_relation(relation.use, others[0]["id"])
            self._asset.delete_relation(relation.use, stored)
            self._steps.report("ok", key, f'created and deleted a relation to the {noun} "{others[0].get("name")}"')

    def _test_attributes(self) -> None:
        updatable: list[tuple[str, AttributeType, StoredValue, Any]] = []
        for key, attribute, form in _configured_attributes(self._resolved):
            with self._steps.attempt(key, f'write "{attribute.name}"'):
                first, second = sample_values(attribute, form)
                stored = self._asset.add_value(attribute, first)
                if self._report_value(key, "wrote", attribute, first, stored) and first != second:
                    updatable.append((key, attribute, stored, second))
        if not updatable:
            self._steps.report("skipped", "update", "not tested, because no written value can be updated")
            return
        key, attribute, stored, second = updatable[0]
        with self._steps.attempt(key, f'update "{attribute.name}"'):
            self._report_value(key, "updated", attribute, second, self._asset.change_value(attribute, stored, second))

    def _report_value(self, key: str, verb: str, attribute: AttributeType, sent: Any, stored: StoredValue) -> bool:
        equivalent, detail = compare(attribute, sent, stored.value)
        self._steps.report("ok" if equivalent else "FAILED", key, f'{verb} "{attribute.name}", {detail}')
        return equivalent

    def _delete(self, success: str) -> bool:
        try:
            # This client has its own token, because a signal stops the other one from sending requests.
            with closing(CollibraClient(self._config, CancelToken())) as client:
                # The transport takes a 404 on its first call for a wrong base_url, so that call cannot be the delete.
                client.get("/users/current")
                TemporaryAsset(client).delete()
        except SyncError as error:
            hint = f"Delete {asset_url(self._config.collibra.base_url, ASSET_ID)} by hand, or run --test-write again."
            self._steps.report("FAILED", "temporary asset", f"cannot be deleted. {error} {hint}")
            return False
        self._steps.report("ok", "temporary asset", success)
        return True


def _configured_relations(resolved: ResolvedConfig) -> list[_Relation]:
    candidates = (
        ("table_to_check_relation_type", resolved.table_relation, "table", {"typeIds": list(resolved.table_types)}),
        (
            "table_column_to_check_relation_type",
            resolved.column_relation,
            "column",
            {"typeIds": list(resolved.column_types)},
        ),
    )
    relations = [
        _Relation(key=f"collibra.relation_types.{name}", use=use, noun=noun, query=query)
        for name, use, noun, query in candidates
        if use
    ]
    for each in resolved.attribute_relations:
        query: Json = {"typeIds": [each.asset_type]}
        if each.domain:
            query["domainId"] = each.domain
        relations.append(_Relation(key=each.key, use=each.use, noun=each.noun, query=query))
    return relations


def _configured_attributes(
    resolved: ResolvedConfig,
) -> Iterator[tuple[str, AttributeType, Literal["text", "code", "link"]]]:
    for name, attribute in resolved.attributes.items():
        yield f"collibra.attribute_types.{name}", attribute, _TEXT_FORMS.get(name, "text")
    for name, attribute in resolved.custom.items():
        yield f"soda.attributes.{CUSTOM_KEY}.{name}", attribute, "text"


def sample_values(attribute: AttributeType, form: Literal["text", "code", "link"] = "text") -> tuple[Any, Any]:
    """A value to create and one to update it to, both encoded. They are equal if the type allows only one value."""
    first: Any
    second: Any
    if attribute.allowed:
        first, second = attribute.allowed[0], attribute.allowed[-1]
        if attribute.kind == "MultiValueList":
            first = list(attribute.allowed[:2])
    elif attribute.kind == "Boolean":
        first, second = True, False
    elif attribute.kind == "Date":
        first, second = clock.now(), datetime(2025, 7, 1, tzinfo=UTC)
    elif attribute.kind == "Numeric" and attribute.integer:
        first, second = 1, 0
    elif attribute.kind == "Numeric":
        # A score above 1 would make a concurrent first sync conclude that the tenant uses percentages.
        first, second = 0.9875, 0.25
    elif form == "link":
        first, second = Links((Link(text=_URL, url=_URL),)), "Updated"
    elif form == "code" or attribute.kind == "Script":
        first, second = Code(_CODE), "Updated"
    else:
        first, second = f"{_TEXT}\nSecond line", "Updated"
    return attribute.encode(first), attribute.encode(second)


def compare(attribute: AttributeType, sent: Any, stored: Any) -> tuple[bool, str]:
    """Whether a sync would accept the stored value as the one it sent, and a description of any difference."""
    if stored == sent:
        return True, "read back unchanged"
    difference = f"sent {sent!r}, stored {stored!r}"
    if attribute.matches(stored, sent):
        return True, f"normalised but equivalent: {difference}"
    return False, f"changed by Collibra, so every sync would write it again: {difference}"
