"""Settings come from `OCTAVO_*` variables. Each package declares its own in a module named `settings`."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

PREFIX = "OCTAVO_"


class BadSetting(Exception):
    """Stops start-up. The message names the variable and never its value, which may be a secret."""


class Settings(BaseSettings):
    """The docstring under a field is its row in the docs."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except SettingsError as error:
            raise BadSetting(f"An {PREFIX}* setting cannot be read: {error}") from None
        except ValidationError as error:
            problems = (
                f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg']}" if problem["loc"] else problem["msg"]
                for problem in error.errors()
            )
            raise BadSetting(os.linesep.join(problems)) from None


class ProcessSettings(Settings):
    """Every service"""

    host: str = "127.0.0.1"
    """The address that the service listens on."""
    port: int = Field(0, ge=0, le=65535)
    """Its port: the API's, or that of `/healthz`, `/readyz` and `/metrics`. 0 takes a free one."""
    public_url: str = Field("http://127.0.0.1:8000", pattern=r"^https?://")
    """Where customers reach the API, for links in mail and at payment providers."""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    """The least level that is logged."""
    stall_seconds: float = Field(60, gt=0)
    """`/healthz` fails, and a finding opens, once a loop of the service has made no progress for this long."""
    idle_seconds: float = Field(30, gt=0)
    """How often a service with nothing to do looks for work. New work wakes it at once, so this only backs that up."""
    shutdown_seconds: float = Field(10, gt=0)
    """How long work in hand may take to end after SIGTERM."""
    fault_folder: Path | None = None
    """For crash tests: a file here named after a fault point makes the process that reaches it die."""
