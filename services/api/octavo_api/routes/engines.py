"""How each engine is doing, as the pipeline last reported it."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from octavo_api.auth import OPERATOR
from octavo_api.context import Context
from octavo_api.shapes import Listing, Resource
from octavo_database import Transaction
from octavo_translation.catalogue import Catalogue, Kind
from octavo_translation.page import STEPS

router = APIRouter(prefix="/v1/admin", dependencies=[OPERATOR], tags=["Operator"])
_UNREPORTED = "No pipeline reports on it. See that the pipeline runs, with the same catalogue as the API."


class Engine(Resource):
    name: str = Field(examples=["hosted"])
    kind: Kind
    state: Literal["up", "no_capacity", "down", "misconfigured"]
    since: datetime | None = Field(examples=[None])
    """When it was last up. Null while it is."""
    remedy: str | None = Field(examples=[None])
    open: int
    """The work that it has now, from all replicas."""
    window: int = Field(examples=[32])
    """The most that it is given. It shrinks while an LLM server is overloaded."""
    tiers: list[str] = Field(examples=[["standard", "publish"]])
    """Those that use it."""


def _engines(tx: Transaction, catalogue: Catalogue) -> list[Engine]:
    """While a new catalogue is rolled out, the API and the pipeline may each know an engine that the other does not."""
    unreported = {"state": "down", "since": None, "remedy": _UNREPORTED, "open": 0}
    found = {name: unreported | {"kind": it.kind, "window": it.window} for name, it in catalogue.engines.items()}
    rows = tx.all('SELECT name, kind, state, since, remedy, open, window_size AS "window" FROM pipeline.engines_view')
    found |= {row.name: dict(row._mapping) for row in rows}

    def tiers(engine: str) -> list[str]:
        return [name for name, tier in catalogue.tiers.items() if any(engine in tier.engines(it) for it in STEPS)]

    return [Engine.model_validate(facts | {"name": name, "tiers": tiers(name)}) for name, facts in found.items()]


@router.get("/engines")
async def list_engines(api: Context) -> Listing[Engine]:
    """Every engine of the catalogue, with its state and what to do about it."""
    return Listing(items=await api.run(_engines, api.catalogue), next_cursor=None)
