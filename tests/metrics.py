"""Reads the Prometheus metrics that a run wrote."""

from prometheus_client.parser import text_string_to_metric_families


def samples(text):
    found = {}
    for sample in (each for family in text_string_to_metric_families(text) for each in family.samples):
        assert sample.labels.pop("source") == "cloud"
        found[".".join([sample.name.removeprefix("soda_collibra_"), *sample.labels.values()])] = sample.value
    return found
