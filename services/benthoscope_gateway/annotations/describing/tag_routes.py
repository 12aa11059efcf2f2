"""The tags and notes of annotations."""

from fastapi import APIRouter

from benthoscope.api.review import ChangedRegions, DescriptionBatch
from benthoscope_gateway.annotations.describing.descriptions import describe
from benthoscope_gateway.annotations.regions import regions_by_id
from benthoscope_gateway.http.callers import Annotator
from benthoscope_gateway.http.dependencies import BackendsDep

router = APIRouter(tags=["regions"])


@router.post("/descriptions")
def describe_regions(
    batch: DescriptionBatch, backends: BackendsDep, caller: Annotator
) -> ChangedRegions:
    """Add or remove tags, and write notes. No verdict changes by it."""
    with backends.db.writing() as session:
        region_ids, overtaken_ids = describe(session, caller, batch)
    with backends.db.snapshot() as session:
        items = regions_by_id(session, caller, region_ids)
    return ChangedRegions(items=items, overtaken_ids=overtaken_ids)
