"""Each image's counts and area, by the rules of the Counts page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benthoscope.api import maps as api
from benthoscope.api.maps import ImageState
from benthoscope.loading import uncollected
from benthoscope_gateway.comparison.units import Naming
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, count_volume
from benthoscope_gateway.ecology.groups import density_hold, no_scale
from benthoscope_gateway.ecology.label_rows import ALL, Key, LabelRows
from benthoscope_gateway.ecology.reviews import SearchScope
from benthoscope_gateway.maps.taxa import key_text, mark_doubts


class _Counted(NamedTuple):
    """A volume's figures. Which taxa a basis lacks is settled once all volumes' are known."""

    figures: api.VolumeFigures
    rows: LabelRows
    naming: Naming
    scopes: list[SearchScope | None]  # of the bases
    found: dict[Key, int]
    names: dict[Key, str]  # of the labels


def count_figures(
    session: Session, volumes: Sequence[t.Volume], level: str | None
) -> api.MapFigures:
    found: Counter[Key] = Counter()
    names: dict[Key, str] = {}
    counted = [_counted(session, volume, level) for volume in volumes]
    for own in counted:
        found.update(own.found)
        names |= own.names
    keys: list[Key] = [ALL, *sorted(names, key=lambda key: (-found[key], names[key]))]
    for figures, rows, naming, scopes, _, _ in counted:
        for basis, scope in zip(figures.bases, scopes, strict=True):
            basis.unsearched = [key_text(key) for key in keys if not rows.has_count(scope, key)]
        mark_doubts(figures, naming, keys)
    return api.MapFigures(
        taxa=[api.MapTaxon(key=key_text(key), name=names.get(key, "All animals")) for key in keys],
        volumes=[each.figures for each in counted],
    )


def _values(frames: Sequence[CountedFrame]) -> dict[Key, api.TaxonValues]:
    values: dict[Key, api.TaxonValues] = defaultdict(lambda: api.TaxonValues(indices=[], values=[]))
    for index, frame in enumerate(frames):
        if not (frame.found and frame.is_counted):
            continue
        counts: dict[Key, int] = {ALL: frame.animals}
        counts.update((each.label_id, each.count) for each in frame.labels)
        for key, count in counts.items():
            if count:
                values[key].indices.append(index)
                values[key].values.append(count)
    return values


@uncollected()
def _counted(session: Session, volume: t.Volume, level: str | None) -> _Counted:
    counts = count_volume(session, volume, level)
    values, hold = _values(counts.frames), density_hold(session, volume, counts)
    bases: dict[tuple[ImageState, SearchScope | None], int] = {}
    indices = [
        bases.setdefault((_state(frame), counts.reviews.scopes.get(frame.id)), len(bases))
        for frame in counts.frames
    ]
    areas_m2 = [frame.area_m2 if frame.is_counted else None for frame in counts.frames]
    figures = api.VolumeFigures(
        volume_id=volume.id,
        image_ids=[frame.id for frame in counts.frames],
        bases=[api.ImageBasis(state=state) for state, _ in bases],
        basis_indices=indices,
        areas_m2=None if hold else areas_m2,
        values={key_text(key): own for key, own in values.items()},
        no_density=hold or no_scale(counts.frames),
    )
    scopes = [scope if state == ImageState.KNOWN else None for state, scope in bases]
    naming = Naming(counts.taxonomy, counts.rows, values)
    found = {key: int(sum(own.values)) for key, own in values.items()}
    names: dict[Key, str] = {key: counts.name(key) for key in values if key != "all"}
    return _Counted(figures, counts.rows, naming, scopes, found, names)


def _state(frame: CountedFrame) -> ImageState:
    if frame.unusable:
        return ImageState.UNUSABLE
    if not frame.is_counted:
        return ImageState.OVERLAPPED
    return ImageState.KNOWN if frame.is_reviewed else ImageState.UNREVIEWED
