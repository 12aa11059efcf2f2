"""Which images a model may learn from. Every training of a stored model reads its samples here."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.models.kept_out import images_with, kept_out_by


class TeachingImages:
    """The usable images of some volumes, without those that the project's test sets keep out."""

    def __init__(
        self, session: Session, project_id: int, volume_ids: Collection[int], roughly: bool = False
    ) -> None:
        """`roughly` is quick, and only for planning: it misses overlap found since the freezing."""
        self._session = session
        self._usable = t.Image.volume_id.in_(volume_ids) & ~t.Image.unusable
        self._kept_out: set[int] = set()
        if test_sets := session.scalars(visible(project_id, t.TestSet)).all():
            if roughly:
                files = {mark for each in test_sets for mark in each.neighbour_files}
            else:
                files = kept_out_by(session, test_sets).files
            self._kept_out = images_with(session, files, volume_ids)

    @property
    def condition(self) -> ColumnElement[bool]:
        """For a query of images."""
        if not self._kept_out:
            return self._usable
        return self._usable & ~among(t.Image.id, self._kept_out)

    def labels_of_regions(self) -> dict[int, set[int]]:
        """Return the labels of their annotations, by region id."""
        rows = select(t.Region.id, t.RegionLabel.label_id).join_from(t.RegionLabel, t.Region)
        rows = rows.join(t.Image).where(self.condition, t.Region.status == Status.ACCEPTED)
        labels = defaultdict(set)
        for region_id, label_id in self._session.execute(rows):
            labels[region_id].add(label_id)
        return labels

    def notes(self) -> list[str]:
        """Say how many images are left out."""
        if not self._kept_out:
            return []
        return [f"Test sets keep {counted(len(self._kept_out), 'image')} out of training"]
