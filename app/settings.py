"""Settings, each also a `SCORELINE_*` environment variable."""

import re
import sys
from dataclasses import fields
from functools import cached_property
from typing import Annotated, Any

from pydantic import ByteSize, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app import container
from app.core.limits import Limits

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_MEMORY_FOR_A_WORKER = 512 << 20
_MOST_WORKERS = 8  # by default: each has database connections of its own
_ORIGIN = re.compile(r"https?://[^/*\s]+")


def _default_workers(settings: dict[str, Any]) -> int:
    if sys.platform != "linux":  # elsewhere, system libraries may not survive a fork
        return 1
    affordable: int = settings["memory_bytes"] // _MEMORY_FOR_A_WORKER
    return max(1, min(container.cpus(), affordable, _MOST_WORKERS))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SCORELINE_", env_ignore_empty=True)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    cors_origins: Annotated[list[str], NoDecode] = []
    access_log: bool = True

    memory_bytes: ByteSize = Field(default_factory=lambda: ByteSize(container.memory()))
    release_interval: Seconds = 300
    workers: int = Field(default_factory=_default_workers)
    threads: int = Field(default_factory=container.cpus)
    queue_timeout: Seconds = 10
    client_timeout: Seconds = 20
    shutdown_timeout: Seconds = 25

    database_url: SecretStr = SecretStr("sqlite:///scoreline.db")
    rewrite_after_erasing: bool = True
    token: SecretStr | None = None
    read_token: SecretStr | None = None

    max_body_bytes: int = Limits.max_body_bytes
    max_nesting: int = Limits.max_nesting
    max_cells: int = Limits.max_cells
    max_matrix_classes: int = Limits.max_matrix_classes
    max_groups: int = Limits.max_groups
    max_pairwise_work: int = Limits.max_pairwise_work
    max_bootstrap_work: int = Limits.max_bootstrap_work
    max_monitors: int = Limits.max_monitors
    max_series_points: int = Limits.max_series_points
    max_query_rows: int = Limits.max_query_rows

    @cached_property
    def limits(self) -> Limits:
        return Limits(**{field.name: getattr(self, field.name) for field in fields(Limits)})

    @field_validator("*")
    @classmethod
    def _is_positive(cls, value: Any, info: ValidationInfo) -> Any:
        if type(value) is int and value < 1 and info.field_name != "port":
            raise ValueError("Input should be at least 1")
        return value

    @field_validator("memory_bytes")
    @classmethod
    def _is_enough(cls, size: ByteSize) -> ByteSize:
        if size < 64 << 20:
            raise ValueError("Input is too small. It is in bytes, or has a unit, as in 2GiB")
        return size

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins(cls, given: str | list[str]) -> list[str]:
        """As browsers send them: in lower case, with no slash at the end."""
        listed = given.replace(",", " ").split() if isinstance(given, str) else given
        origins = [each.lower().rstrip("/") for each in listed]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("Input should be origins such as https://example.com, with commas")
        return origins


class BadSettings(SystemExit):
    """Ends a command, with a message that never shows a setting's value."""


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        # A default that depends on a bad setting is reported as a fault too, and is none.
        faults = (each for each in error.errors() if each["type"] != "default_factory_not_called")
        raise BadSettings("\n".join(_complaint(fault, given) for fault in faults)) from None


def _complaint(fault: ErrorDetails, given: dict[str, Any]) -> str:
    name = str(fault["loc"][0])
    source = f"--{name}" if name in given else f"SCORELINE_{name.upper()}"
    return f"scoreline: {source}: {fault['msg'].removeprefix('Value error, ')}."
