"""The volumes of one report, whose figures are worked out one volume at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from sqlalchemy.orm import Session

from benthoscope.labels.taxonomy import listed
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.review_facts import labels_of_annotations
from benthoscope_gateway.reports.survey import Survey, survey_of
from benthoscope_gateway.volumes.names import distinct_names


class Surveys:
    """Iterating yields each volume's survey. None is kept, so memory follows the largest volume."""

    def __init__(
        self,
        session: Session,
        store: ObjectStore,
        volumes: Sequence[t.Volume],
        level: str | None,
        on_done: Callable[[int], object] = lambda _: None,
    ) -> None:
        """`on_done` is told how many volumes have been dealt with."""
        self.volumes = volumes
        self._session, self._store, self._level, self._on_done = session, store, level, on_done
        self._names = distinct_names(volumes)
        self._labels: dict[int, set[int]] = {}

    def __iter__(self) -> Iterator[Survey]:
        for number, volume in enumerate(self.volumes, start=1):
            yield survey_of(self._session, self._store, volume, self._level)
            self._on_done(number)

    def name(self, survey: Survey) -> str:
        """Return a name that tells its volume from the others."""
        return self._names[survey.volume.id]

    def labels_elsewhere(self, survey: Survey) -> list[int]:
        """Return the labels of the other volumes' annotations, which this one may lack."""
        others = [volume for volume in self.volumes if volume.id != survey.volume.id]
        for volume in others:
            if volume.id not in self._labels:
                self._labels[volume.id] = labels_of_annotations(self._session, volume)
        labels = {label for volume in others for label in self._labels[volume.id]}
        return sorted(labels, key=survey.counts.taxonomy.name)

    def attributed(self, texts: Iterable[tuple[str, str]]) -> list[str]:
        """Take pairs of a volume's name and a text. Return each text once, after its volumes."""
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for name, text in texts:
            names[text][name] = None
        if len(self.volumes) == 1:
            return [*names]
        return [
            f"{'In each volume' if len(own) == len(self.volumes) else listed(own)}: {text}"
            for text, own in names.items()
        ]
