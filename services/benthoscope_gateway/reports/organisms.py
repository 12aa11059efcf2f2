"""The organisms among a survey's annotations. Only they are published, or counted as species."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.labels.taxonomy import LabelKind, Taxonomy, listed
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import VolumeCounts
from benthoscope_gateway.ecology.review_facts import labels_of_annotations


@dataclass
class FrameContents:
    """The animals that a frame counts, by the labels that they were given and as organisms."""

    given: set[int] = field(default_factory=set)
    organisms: Counter[int | None] = field(default_factory=Counter)  # at the report's level
    unlabelled: int = 0


class Organisms:
    """Sorts annotations by the kind of their given label, so a burrow is never its maker."""

    def __init__(self, counts: VolumeCounts) -> None:
        self._kind = cache(counts.taxonomy.kind)
        self._at_level = cache(lambda label: counts.taxonomy.at_level(label, counts.level))
        self.by_frame: dict[int, FrameContents] = defaultdict(FrameContents)
        for animal in counts.census.animals:
            contents, given = self.by_frame[animal.image_id], animal.label_ids
            contents.given.update(given)
            contents.organisms.update(self.labels_of(given))
            contents.unlabelled += not given

    def labels_of(self, given: Iterable[int]) -> set[int | None]:
        """Return the organisms that these labels count as. At the level "object" that is None."""
        return {self._at_level(key) for key in given if self._kind(key) == LabelKind.ORGANISM}


def labels_without_kind(session: Session, volume: t.Volume, taxonomy: Taxonomy) -> list[int]:
    """Return the labels of annotations and sample points that have no kind, by their names."""
    survey_ids = surveys_of(volume.id).with_only_columns(t.CoverSurvey.id)
    of_points = select(t.SamplePoint.label_id).where(t.SamplePoint.survey_id.in_(survey_ids))
    used = {*filter(None, session.scalars(of_points.distinct()))}
    return _without_kind(taxonomy, used | labels_of_annotations(session, volume))


def annotations_lack_kinds(session: Session, volume: t.Volume, taxonomy: Taxonomy) -> bool:
    return bool(_without_kind(taxonomy, labels_of_annotations(session, volume)))


def _without_kind(taxonomy: Taxonomy, label_ids: Iterable[int]) -> list[int]:
    labels = {*map(taxonomy.valid, label_ids)}
    return sorted((key for key in labels if taxonomy.kind(key) is None), key=taxonomy.name)


def ask_for_kinds(taxonomy: Taxonomy, label_ids: Sequence[int]) -> str | None:
    if not label_ids:
        return None
    these = "this label is" if len(label_ids) == 1 else "each of these labels is"
    return (
        f"Nobody has said whether {these} an organism, a trace, a substrate, an artefact or a tag: "
        f"{listed([*map(taxonomy.name, label_ids)])}. An admin can say so on the volume's "
        "Report page, or with `benthoscope labels kind KIND LABEL`"
    )
