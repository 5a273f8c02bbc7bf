"""The list of metrics."""

from fastapi import APIRouter

from app.core.metrics import CATALOG
from app.operations.catalog_entries import CatalogEntry, describe

router = APIRouter(tags=["service"])


@router.get("/v1/catalog", operation_id="catalog")
def catalog() -> list[CatalogEntry]:
    """Every metric: what it takes, its range, which way is better, and what it means."""
    return list(map(describe, CATALOG.values()))
