"""Reads a tenant and decides the verdict on a config. --init and --test-collibra both use this."""

from integration.collibra.client import CollibraClient
from integration.collibra.read.metamodel import read_configured_metamodel
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.resolver import resolve_config
from integration.commands.verdict.rules import Verdict, decide
from integration.commands.verdict.tenant_setup import read_tenant_setup
from integration.config import Config


def assess(client: CollibraClient, config: Config) -> tuple[ResolvedConfig, Verdict]:
    model = read_configured_metamodel(client, config)
    resolved = resolve_config(config, model)
    setup = read_tenant_setup(client, model, resolved)
    return resolved, decide(resolved, model, setup, score_scale=config.collibra.general.passing_fraction_scale)
