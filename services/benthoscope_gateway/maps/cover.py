"""Each image's cover, as the table of its volume's cover survey has it."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy.orm import Session

from benthoscope.api import maps as api
from benthoscope.api.cover_results import CoverBasis, ImageCover
from benthoscope.api.maps import ImageState
from benthoscope.labels.taxonomy import listed
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.cover.results.survey_cover import SurveyCover
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.maps.taxa import key_text

_STATES = ImageState.KNOWN, ImageState.ESTIMATED, ImageState.UNREVIEWED


def cover_survey_of(session: Session, volume: t.Volume) -> t.CoverSurvey | None:
    return session.scalar(surveys_of(volume.id).order_by(t.CoverSurvey.id.desc()).limit(1))


def cover_figures(
    session: Session, volumes: Sequence[t.Volume], level: str | None
) -> api.MapFigures:
    """Leave out the volumes without a survey, and the images without points."""
    names: dict[str, str] = {}
    totals: dict[str, float] = defaultdict(float)
    shown = []
    for volume in volumes:
        if survey := cover_survey_of(session, volume):
            cover = SurveyCover(session, survey, level)
            names |= {key_text(label.label_id): label.name for label in cover.labels}
            shown.append(_figures(survey, cover))
    for figures in shown:
        for key, own in figures.values.items():
            totals[key] += sum(own.values)
        # A survey that never gave a label may have had no such label to give.
        for basis in figures.bases:
            basis.unsearched = [key for key in names if key not in figures.values]
    keys = sorted(names, key=lambda key: (-totals[key], names[key]))
    return api.MapFigures(
        taxa=[api.MapTaxon(key=key, name=names[key]) for key in keys], volumes=shown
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
