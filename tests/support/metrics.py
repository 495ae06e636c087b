"""What a service tells Prometheus."""

import httpx
from prometheus_client.parser import text_string_to_metric_families


def samples(url, name, **labels):
    """The values of the samples that have this name and at least these labels."""
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics", timeout=60).text)
    found = (it for family in families for it in family.samples)
    return [it.value for it in found if it.name == name and labels.items() <= it.labels.items()]
