"""Each image's cover, as the table of its volume's cover survey has it."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy.orm import Session

from benthoscope.api import maps as api
from benthoscope.api.cover_results import CoverBasis, ImageCover
from benthoscope.api.maps import ImageState
from benthoscope.labels.taxonomy import listed
from benthoscope_gateway.comparison.units import Naming
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.cover.results.survey_cover import SurveyCover, level_of_cover
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.label_rows import Key, LabelRows
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.maps.taxa import key_text, mark_doubts

_STATES = ImageState.KNOWN, ImageState.ESTIMATED, ImageState.UNREVIEWED


def cover_survey_of(session: Session, volume: t.Volume) -> t.CoverSurvey | None:
    return session.scalar(surveys_of(volume.id).order_by(t.CoverSurvey.id.desc()).limit(1))


def cover_figures(
    session: Session, volumes: Sequence[t.Volume], level: str | None
) -> api.MapFigures:
    """Leave out the volumes without a survey, and the images without points."""
    names: dict[Key, str] = {}
    totals: dict[Key, float] = defaultdict(float)
    shown = []
    for volume in volumes:
        if not (survey := cover_survey_of(session, volume)):
            continue
        cover = SurveyCover(session, survey, level_of_cover(level))
        figures, used = _figures(survey, cover), [label.label_id for label in cover.labels]
        for label, own in zip(cover.labels, figures.values.values(), strict=True):
            names[label.label_id] = label.name
            totals[label.label_id] += sum(own.values)
        taxonomy = taxonomy_of(session, volume.project_id)
        shown.append((figures, Naming(taxonomy, LabelRows(taxonomy, None, ()), used)))
    keys = sorted(names, key=lambda key: (-totals[key], names[key]))
    for figures, naming in shown:
        mark_doubts(figures, naming, keys)
    return api.MapFigures(
        taxa=[api.MapTaxon(key=key_text(key), name=names[key]) for key in keys],
        volumes=[figures for figures, _ in shown],
    )


def _figures(survey: t.CoverSurvey, cover: SurveyCover) -> api.VolumeFigures:
    values = {
        key_text(each.label_id): api.TaxonValues(indices=[], values=[]) for each in cover.labels
    }
    states = []
    for index, image in enumerate(cover.images()):
        states.append(_STATES.index(_state(image)))
        for own, share in zip(values.values(), image.shares or (), strict=False):
            if share.value:
                own.indices.append(index)
                own.values.append(share.value)
    notes = [f"Its cover is that of the survey {survey.name}"]
    if rests := [label.name for label in cover.labels if label.is_rest]:
        notes.append(f"The cover of {listed(rests, 3)} leaves out that of finer labels")
    return api.VolumeFigures(
        volume_id=survey.volume_id,
        image_ids=cover.image_ids,
        bases=[api.ImageBasis(state=state) for state in _STATES],
        basis_indices=states,
        areas_m2=None,
        values=values,
        notes=[*notes, *filter(None, [cover.coarse_points])],
    )


def _state(image: ImageCover) -> ImageState:
    if image.shares is None:
        return ImageState.UNREVIEWED
    return ImageState.KNOWN if image.basis == CoverBasis.COUNTED else ImageState.ESTIMATED
