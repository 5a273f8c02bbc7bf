"""The HTTP endpoints: a router for each metric family, and the service's own."""

from fastapi import APIRouter

from app.operations.families import FAMILIES
from app.routes import (
    docs,
    health,
    listings,
    monitor_batches,
    monitor_rows,
    monitor_search,
    monitoring,
    page,
    prometheus,
    table_columns,
)
from app.routes.metrics import family_router


def create_routers() -> list[APIRouter]:
    stored = (monitoring, monitor_batches, monitor_rows, monitor_search)
    others = (table_columns, *stored, listings, health, prometheus, docs, page)
    return [*map(family_router, FAMILIES.values()), *(module.router for module in others)]
