"""One tenant's data, its behaviour switches, and the validation that applies to every write."""

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

from integration.sandbox import ids
from integration.sandbox.collibra import quality
from integration.sandbox.collibra.metamodel import Metamodel
from integration.sandbox.collibra.rows import (
    Aggregation,
    Asset,
    Assignment,
    AssignmentScope,
    Comment,
    Community,
    Domain,
    Group,
    Named,
    RelationType,
    Responsibility,
    Rows,
    User,
)
from integration.sandbox.collibra.store import Store
from integration.sandbox.web import Refusal, invalid

ItemPredicate = Callable[[str, str, Any], object]

_MAX_NAME_LENGTH = 2000


class State(Metamodel):
    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__()
        self.lock = threading.RLock()
        self.clock = clock
        self.base_url = ""
        self.store = Store()
        self.communities: Rows[Community] = Rows("community", "communityNotFoundId")
        self.domains: Rows[Domain] = Rows("domain", "vocabularyNotFoundId")
        self.users: Rows[User] = Rows("user", "userNotFoundId")
        self.groups: Rows[Group] = Rows("user group", "groupNotFoundId")
        self.responsibilities: Rows[Responsibility] = Rows("responsibility", "responsibilityNotFoundId")
        self.responsibilities_by_resource: defaultdict[str, list[Responsibility]] = defaultdict(list)
        self.scopes: Rows[AssignmentScope] = Rows("scope", "scopeNotFoundId")
        self.tags: dict[str, Named] = {}  # By name.
        self.comments: Rows[Comment] = Rows("comment", "commentNotFoundId")
        self.builtin_aggregations = quality.builtin_aggregations()
        self.custom_aggregations: list[Aggregation] = []
        self.refusals: list[tuple[ItemPredicate, Refusal]] = []
        self._set_credentials()
        self._set_switches()

    def _set_credentials(self) -> None:
        self.account = ids.SYNC_ACCOUNT  # Every credential but the admin's authenticates as this user.
        self.admin_username = "admin"
        self.admin_password = "sandbox-admin-password"
        self.is_admin_calling = False  # Set for the length of a request.
        self.may_add_domains = True  # Stands for the resource permission DOMAIN_ADD.
        self.global_permissions = {"CATALOG", "POLICY_MANAGER", "TAGS_VIEW"}
        self.username = "soda-sync"
        self.password = "sandbox-collibra-password"
        self.client_id = "sandbox-client"
        self.client_secret = "sandbox-client-secret"
        self.jwt = "sandbox.bearer-token.unsigned"
        self.token_lifetime = 300
        self.token_expiries: dict[str, float] = {}

    def _set_switches(self) -> None:
        """These cover behaviour that is undocumented or varies by tenant. A client must work with every setting."""
        self.tidy_html = False
        self.trim_names = False
        self.old_server = False
        self.signin_redirect = False
        self.allow_duplicate_relations = False
        self.enforce_assignments = False
        self.inherited_assignment_listed = False
        self.builtin_aggregations_listed = False
        self.incompatible_relations: Literal["keep", "drop", "refuse"] = "keep"
        self.breadcrumb_root_first = True
        self.largest_bulk = 1000
        # The ids of the domains that `excludeMeta` omits. Built-in and ingested domains may be among them.
        self.meta_domains: set[str] = set()

    @property
    def caller_permissions(self) -> set[str]:
        return {*self.global_permissions, *["SYSTEM_ADMINISTRATION"] * self.is_admin_calling}

    def communities_from(self, community_id: str | None) -> list[Community]:
        """Return a community and its ancestors."""
        found = []
        while community_id and community_id in self.communities:
            found.append(self.communities[community_id])
            community_id = found[-1].parent_id
        return found

    def applying_assignment(self, asset_type_id: str, domain_id: str) -> Assignment | None:
        """Return the one scoped to the domain, else to the nearest community above it, else the global one."""
        holder = self.assignment_holder(asset_type_id)
        if holder is None:
            return None
        if scoped := [each for owner in (asset_type_id, holder) for each in self.scoped_assignments.get(owner, ())]:
            communities = self.communities_from(self.domains[domain_id].community_id)
            for place in (domain_id, *(each.id for each in communities)):
                for each in scoped:
                    if each.scope and place in each.scope.domain_ids + each.scope.community_ids:
                        return each
        return self.assignments[holder]

    def accepts(self, type_id: str, asset_type_id: str, domain_id: str, other_type_id: str | None = None) -> bool:
        """Whether validation lets an asset have an attribute, or a relation to an asset of `other_type_id`."""
        if not self.enforce_assignments:
            return True
        applying = self.applying_assignment(asset_type_id, domain_id)
        restriction = applying.restrictions.get(type_id) if applying else None
        if restriction and restriction not in self.lineage(other_type_id):
            return False
        return self.is_assigned(type_id, asset_type_id, applying)

    @property
    def predicate_and_url_assigned(self) -> bool:
        """Whether an admin has assigned these two to Data Quality Metric."""
        return self.is_assigned(ids.PREDICATE, ids.METRIC) and self.is_assigned(ids.URL, ids.METRIC)

    @predicate_and_url_assigned.setter
    def predicate_and_url_assigned(self, assigned: bool) -> None:
        if assigned:
            self.assign(ids.METRIC, ids.PREDICATE, ids.URL)
        else:
            self.unassign(ids.METRIC, ids.PREDICATE, ids.URL)

    def listed_aggregations(self) -> list[Aggregation]:
        if self.builtin_aggregations_listed:
            return self.builtin_aggregations + self.custom_aggregations
        return self.custom_aggregations

    def checked_name(self, name: object, field: str) -> str:
        if not isinstance(name, str) or not name.strip() or len(name) > _MAX_NAME_LENGTH:
            raise invalid(f"{field} must be a text of 1 to {_MAX_NAME_LENGTH} characters.")
        return name.strip() if self.trim_names else name

    def check_name_is_free(self, name: str, domain_id: str, holder: Asset | None = None) -> None:
        if self.store.assets_by_name[domain_id].get(name, holder) is not holder:
            raise self.name_taken(name, domain_id)

    def name_taken(self, name: str, domain_id: str) -> Refusal:
        domain = self.domains[domain_id].name
        return Refusal(400, "termAlreadyExists", f"An asset named '{name}' already exists in the domain '{domain}'.")

    def check_ends(self, relation_type: RelationType, source: Asset, target: Asset) -> None:
        for end, type_id, code in (
            (source, relation_type.source_type_id, "relationSrcIncompatible"),
            (target, relation_type.target_type_id, "relationTgtIncompatible"),
        ):
            if type_id not in self.lineage(end.type_id):
                raise Refusal(400, code, f"The type of '{end.name}' does not fit this end of '{relation_type.name}'.")


def id_taken(asset_id: str) -> Refusal:
    # Collibra's real error code for this is unknown, so a client must not rely on this one.
    return Refusal(400, "resourceAlreadyExists", f"A resource with id '{asset_id}' already exists.")
