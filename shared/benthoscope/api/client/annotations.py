"""Regions, verdicts, annotations and duplicates."""

from collections.abc import Iterator, Sequence
from typing import Any

from benthoscope.api.client.transport import Transport, given
from benthoscope.api.duplicates import DuplicateGroup, DuplicateState, RegionGroup
from benthoscope.api.fields import MAX_BATCH, Page
from benthoscope.api.review import (
    Annotation,
    ChangedRegions,
    DescriptionBatch,
    DescriptionChange,
    NewVerdict,
    OutlineDecision,
    OutlineState,
    Region,
    StoredVerdicts,
    Tally,
    Verdict,
    VerdictBatch,
)


class AnnotationsClient(Transport):
    def region(self, region_id: int) -> Region:
        return self._get(f"/regions/{region_id}", Region)

    def patch(self, region_id: int) -> bytes:
        return self._send("GET", f"/regions/{region_id}/patch").content

    def submit(self, verdicts: Sequence[NewVerdict], job_id: int | None = None) -> list[Verdict]:
        """Store verdicts, in as many batches as needed. Safe to repeat."""
        stored = []
        for start in range(0, len(verdicts), MAX_BATCH):
            batch = VerdictBatch(verdicts=list(verdicts[start : start + MAX_BATCH]), job_id=job_id)
            stored += self._post("/verdicts", StoredVerdicts, batch).items
        return stored

    def describe(self, changes: Sequence[DescriptionChange]) -> list[Region]:
        """Change tags and notes, in as many batches as needed. Safe to repeat."""
        changed = []
        for start in range(0, len(changes), MAX_BATCH):
            batch = DescriptionBatch(changes=list(changes[start : start + MAX_BATCH]))
            changed += self._post("/descriptions", ChangedRegions, batch).items
        return changed

    def decide_on_outlines(
        self,
        region_ids: Sequence[int],
        state: OutlineState,
        expected_state: OutlineState | None = None,
    ) -> list[Region]:
        """Confirm or refuse automatic outlines, or take that back. Safe to repeat."""
        changed = []
        for start in range(0, len(region_ids), MAX_BATCH):
            some = list(region_ids[start : start + MAX_BATCH])
            decision = OutlineDecision(region_ids=some, state=state, expected_state=expected_state)
            changed += self._post("/outline-decisions", ChangedRegions, decision).items
        return changed

    def verdicts(self, region_id: int) -> Iterator[Verdict]:
        return self._all(f"/regions/{region_id}/verdicts", Page[Verdict])

    def annotations(self, volume_id: int) -> Iterator[Annotation]:
        return self._all(f"/volumes/{volume_id}/annotations", Page[Annotation])

    def project_regions(self, volume_ids: Sequence[int] = (), **filters: Any) -> Iterator[Region]:
        """List the regions of these volumes, or of all. The filters are the route's."""
        path = f"/projects/{self.project_id()}/regions"
        return self._all(path, Page[Region], volume_id=[*volume_ids], **given(filters))

    def project_tally(self, volume_ids: Sequence[int] = (), level: str | None = None) -> Tally:
        """Count the annotations of these volumes, or of all, by their labels."""
        query = given({"volume_id": [*volume_ids], "level": level})
        return self._get(f"/projects/{self.project_id()}/tally", Tally, **query)

    def duplicates(
        self, volume_id: int, state: DuplicateState = DuplicateState.LIKELY
    ) -> Iterator[DuplicateGroup]:
        """List groups of annotations that seem to mark one animal, or were merged or kept apart."""
        return self._all(f"/volumes/{volume_id}/duplicates", Page[DuplicateGroup], state=str(state))

    def merge_duplicates(self, region_ids: Sequence[int]) -> DuplicateGroup:
        """Merge annotations. The first is kept, and gets the labels of all."""
        return self._decide_on_duplicates("merge", region_ids)

    def keep_apart(self, region_ids: Sequence[int]) -> DuplicateGroup:
        return self._decide_on_duplicates("keep-apart", region_ids)

    def undo_duplicates(self, region_ids: Sequence[int]) -> DuplicateGroup:
        """Undo the decision to merge these annotations, or to keep them apart."""
        return self._decide_on_duplicates("undo", region_ids)

    def _decide_on_duplicates(self, action: str, region_ids: Sequence[int]) -> DuplicateGroup:
        group = RegionGroup(region_ids=list(region_ids))
        return self._post(f"/duplicates/{action}", DuplicateGroup, group)
