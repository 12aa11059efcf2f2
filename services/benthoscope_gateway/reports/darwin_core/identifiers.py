"""The ids of events and occurrences, by which OBIS and GBIF recognise a record in a new version.

They follow from names that never change, since row ids do when an archive is restored.
"""

import uuid

from sqlalchemy.orm import Session

from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible


class Identifiers:
    def __init__(self, session: Session, volume: t.Volume) -> None:
        self.survey = uuid.UUID(volume.collection).urn
        self._label_names: dict[int | None, str] = {None: ""}
        labels = visible(volume.project_id, t.Label).where(t.Label.synonym_of_id.is_(None))
        taken: set[str] = set()
        for label in session.scalars(labels.order_by(t.Label.id)):
            name = label.first_name or label.name
            # A renamed label's first name may have gone to a later label. No name holds a tab.
            while name in taken:
                name += "\t"
            taken.add(name)
            self._label_names[label.id] = name

    def transect(self, name: str | None) -> str:
        return _derived(self.survey, f"transect {name}") if name else self.survey

    def image(self, filename: str) -> str:
        """An image keeps its name in the volume when its file is renamed and relinked."""
        return _derived(self.survey, f"image {filename}")

    def occurrence(self, event_id: str, label: int | None) -> str:
        return _derived(event_id, self._label_names[label])


def _derived(parent: str, name: str) -> str:
    return uuid.uuid5(uuid.UUID(parent), name).urn
