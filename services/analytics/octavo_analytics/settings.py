from decimal import Decimal

from pydantic import Field

from octavo_runtime.settings import Settings


class AnalyticsSettings(Settings):
    """Analytics"""

    gpu_hour_price: Decimal = Field(Decimal("0.69"), ge=0, le=1_000_000, decimal_places=6)
    """What an hour of the engine's work costs you, in USD. A change leaves earlier days as they were. With a
    catalogue, each engine has its own `cost` instead."""
    analytics_batch_seconds: float = Field(1, gt=0)
    """How long events are gathered before they are added to the figures."""
