"""How each engine is doing, as the pipeline last reported it."""

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator.schemas import Engine
from octavo_api.web.context import Context
from octavo_api.web.shapes import Listing
from octavo_database import Transaction
from octavo_translation.catalogue import Catalogue
from octavo_translation.page import STEPS

_UNREPORTED = "No pipeline reports on it. See that the pipeline runs, with the same catalogue as the API."


def _engines(tx: Transaction, catalogue: Catalogue) -> list[Engine]:
    """While a new catalogue is rolled out, the API and the pipeline may each know an engine that the other does not."""
    unreported = {"state": "down", "since": None, "remedy": _UNREPORTED, "open": 0}
    found = {name: unreported | {"kind": it.kind, "window": it.window} for name, it in catalogue.engines.items()}
    rows = tx.all('SELECT name, kind, state, since, remedy, open, window_size AS "window" FROM pipeline.engines_view')
    found |= {row.name: dict(row._mapping) for row in rows}

    def tiers(engine: str) -> list[str]:
        return [name for name, tier in catalogue.tiers.items() if any(engine in tier.engines(it) for it in STEPS)]

    return [Engine.model_validate(facts | {"name": name, "tiers": tiers(name)}) for name, facts in found.items()]


@requires(Permission.OPERATE)
async def list_engines(api: Context, actor: OperatorCaller) -> Listing[Engine]:
    """Every engine of the catalogue, with its state and what to do about it."""
    return Listing(items=await api.run(_engines, api.catalogue), next_cursor=None)
