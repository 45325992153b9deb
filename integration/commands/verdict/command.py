"""Reads a tenant and decides the verdict on a config. --setup, --init and --test-collibra use this."""

from integration.collibra.client import CollibraClient
from integration.collibra.read.metamodel import read_configured_metamodel
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.resolver import resolve_config
from integration.commands.verdict.rules import Verdict, decide
from integration.commands.verdict.steps import format_admin_list, indented
from integration.commands.verdict.tenant_setup import read_tenant_setup
from integration.config import Config


def assess(client: CollibraClient, config: Config, is_sync_account: bool = True) -> tuple[ResolvedConfig, Verdict]:
    model = read_configured_metamodel(client, config)
    resolved = resolve_config(config, model)
    setup = read_tenant_setup(client, model, resolved, is_sync_account)
    return resolved, decide(resolved, model, setup)


def format_verdict(verdict: Verdict) -> str:
    answers = {
        "Quality tab, checks on columns": verdict.quality_tab,
        "Quality tab, checks on a whole table": verdict.quality_tab_for_tables,
        "Table page": verdict.table_page,
        "Column page": verdict.column_page,
    }
    lines = []
    if verdict.unknowns:
        lines += ["The API cannot tell:", *(indented(f"- {each}") for each in verdict.unknowns), ""]
    lines.append("Verdict: will the checks show in Collibra?")
    lines += [indented(f"{place}: {answer.shows}. {answer.reason}") for place, answer in answers.items()]
    lines += ["", format_admin_list(verdict.admin_steps)]
    return "\n".join(lines)
