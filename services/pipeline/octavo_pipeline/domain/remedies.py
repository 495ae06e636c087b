"""What the operator is told when an engine cannot be used. It names the setting, or the catalogue's entry."""

from octavo_pipeline.domain.routing import Route
from octavo_translation import languages
from octavo_translation.catalogue import Catalogue

_REMEDIES = {
    None: "Check {url}, the network, its certificate and the provider's status. Work goes back to it by itself once it answers.",
    "key_refused": "The engine refuses the key. Check {key}.",
    "no_funds": "The engine asks for payment. Add funds to the account of {key}.",
    "no_endpoint": "RunPod knows no such endpoint. Check {url}, which ends in /v2/ENDPOINT_ID.",
    "unexpected_answer": "The endpoint does not answer as a RunPod queue does. Check {url}.",
    "model_refused": "The worker cannot use its model. Read its log, and check OCTAVO_LLM_MODEL and OCTAVO_LLM_API_KEY there.",
    "server_refused": "The LLM server refuses our requests. Check {url}, {model}, {key}, the account's credit, and that the "
    "model has a context of 8,192 tokens.",
    "no_workers": "No worker takes jobs at {url}. RunPod cuts an idle or crashing endpoint to zero workers: read its logs and "
    "raise its max workers.",
    "worker_broken": "The engine fails even a one-sentence job. Read its logs, and check {kind}.",
}


def of_engine(catalogue: Catalogue, name: str, code: str | None) -> str:
    """With no code, the engine is only out of reach."""
    engine = catalogue.engines[name]
    if catalogue.from_file:
        places = {field: f"the {field} of [engines.{name}]" for field in ("url", "model", "kind")}
        places["key"] = engine.api_key_env or f"the api_key_env of [engines.{name}]"
    else:
        prefix = {"openai": "OCTAVO_LLM", "local": "OCTAVO_WORKER"}.get(engine.kind, "OCTAVO_RUNPOD")
        kind = {"openai": "OCTAVO_LLM_MODEL", "local": "OCTAVO_MODEL"}.get(engine.kind, "OCTAVO_RUNPOD_WORKER")
        places = {"url": f"{prefix}_URL", "model": "OCTAVO_LLM_MODEL", "key": str(engine.api_key_env), "kind": kind}
    return _REMEDIES[code].format(**places)


def of_route(route: Route) -> str:
    """For books that need what the catalogue no longer has."""
    pair = languages.pair_name(route.source_language, route.target_language)
    tier = f"[tiers.{route.tier}]" if route.tier else "the first tier"
    return f"Books need {tier} with an engine to {route.step} {pair}. Put one in OCTAVO_CATALOGUE; they go on by themselves."
