"""The HTTP endpoints: a router for each metric family, and the service's own."""

from fastapi import APIRouter

from app.operations.families import FAMILIES
from app.routes import (
    docs,
    health,
    listings,
    monitor_batches,
    monitors,
    page,
    prometheus,
    table_columns,
)
from app.routes.metrics import family_router


def create_routers() -> list[APIRouter]:
    others = (table_columns, monitors, monitor_batches, listings, health, prometheus, docs, page)
    return [*map(family_router, FAMILIES.values()), *(module.router for module in others)]
