"""The report as one HTML page that needs nothing else."""

import base64
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

import jinja2
import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.cover_results import CoverLabel, Share
from benthoscope.api.ecology import Abundance, FrameCounts
from benthoscope.api.review import OutlineSource
from benthoscope.arrays import Floats
from benthoscope.storage import ObjectStore
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports import settings, wording
from benthoscope_gateway.reports.credits import name_of
from benthoscope_gateway.reports.history import History, history_of
from benthoscope_gateway.reports.methods.prose import assumptions, methods
from benthoscope_gateway.reports.page import galleries, plots
from benthoscope_gateway.reports.pooling import pooled
from benthoscope_gateway.reports.survey import Survey

_MOST = {
    "rows": 200,
    "columns": 4,
    "headlines": 3,
    "path_plots": 3,
    "histograms": 12,
    "cover_bars": 20,
    "galleries": galleries.MOST_GALLERIES,
    "pictures": galleries.MOST_PICTURES,
}
_FEWEST_TO_PLOT = 5


class Sizes(NamedTuple):
    name: str
    millimetres: Floats
    median: float
    png: bytes


class OutlineSizes(NamedTuple):
    """The sizes of one label's checked outlines, or of its unchecked ones."""

    name: str
    is_unchecked: bool
    sources: Counter[OutlineSource]
    # Each is the median, the smallest and the largest.
    length_cm: list[float]
    width_cm: list[float]
    area_cm2: list[float]
    png: bytes | None


class PathPlots(NamedTuple):
    is_map: bool
    is_density: bool
    unplaced: int
    plots: list[tuple[str, bytes]]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("benthoscope_gateway.reports.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda data: base64.b64encode(data).decode(),
        count="{:,}".format,
        counted=counted,
        cover=wording.cover,
        duration=wording.duration,
        figure=wording.figure,
        margin=wording.margin,
        parts=wording.parts,
        percent=wording.percent,
        name_of=name_of,
    )
    return environment.get_template("page.html")


def page(session: Session, store: ObjectStore, survey: Survey) -> str:
    history, species = history_of(session, survey.volume), survey.species
    sizes, labels_with_sizes = _sizes(survey)
    work = _work(survey, history)
    return _template().render(
        survey=survey,
        summary=survey.summary,
        history=history,
        most=_MOST,
        axis=_cover_axis,
        path=_path_plots(survey),
        sizes=sizes,
        labels_with_sizes=labels_with_sizes,
        unscaled_lengths=sum(not length.millimetres for length in survey.lengths),
        uniques=int((species.incidences == 1).sum()),
        accumulation=plots.accumulation(*species.accumulation()) if species.has_curve else None,
        outline_sizes=_outline_sizes(survey),
        unscaled_outlines=sum(not each.size for each in survey.outlined),
        cut_outlines=sum(bool(each.size and each.size.is_cut_off) for each in survey.outlined),
        settings=[*settings.in_words(survey, history)],
        assumptions=assumptions(survey),
        galleries=galleries.galleries(session, store, survey),
        work=work,
        kinds_of_work={kind for _, done in work for kind in done},
        methods=methods(survey, history),
    )


def _work(survey: Survey, history: History) -> list[tuple[t.Agent, Counter[str]]]:
    work = defaultdict(Counter, {agent: own.copy() for agent, own in history.work.items()})
    for agent, units in survey.auditors.items():
        work[agent]["units"] = units
    for length in survey.lengths:
        work[length.author]["lengths"] += 1
    for cover in survey.covers:
        for agent, points in cover.authors.items():
            work[agent]["points"] += points
    return [*work.items()]


def _cover_axis(shares: Sequence[tuple[CoverLabel, Share]]) -> list[float]:
    """Return round ticks from 0 to the end of the longest interval."""
    top = 100 * max((share.total or share.labelling).high for _, share in shares)
    step = next(step for step in (1, 2, 5, 10, 20) if top <= 6 * step)
    return [tick / 100 for tick in range(0, math.ceil(round(top, 6)) + step, step)]


def _sizes(survey: Survey) -> tuple[list[Sizes], int]:
    """Return the sizes of the labels with the most lengths, and how many labels have any."""
    lengths = defaultdict(list)
    for length in survey.lengths:
        for label in length.labels if length.millimetres else ():
            lengths[label].append(length.millimetres)
    shown = sorted(lengths, key=lambda label: -len(lengths[label]))[: _MOST["histograms"]]
    return [
        Sizes(survey.counts.name(label), mm, float(np.median(mm)), plots.histogram(mm, "mm"))
        for label in shown
        for mm in [np.array(lengths[label])]
    ], len(lengths)


def _outline_sizes(survey: Survey) -> list[OutlineSizes]:
    """Return each label's checked and unchecked row. The first rows have histograms."""
    sizes = defaultdict(list)
    sources = defaultdict[tuple[int | None, bool], Counter[OutlineSource]](Counter)
    totals = Counter[int | None]()
    for each in survey.outlined:
        if size := each.whole_size:
            for label in each.labels:
                key = label, each.source == OutlineSource.AUTOMATIC
                sizes[key].append((size.length_cm, size.width_cm, size.area_cm2))
                sources[key][each.source] += 1
                totals[label] += 1
    rows = []
    for place, key in enumerate(sorted(sizes, key=lambda k: (-totals[k[0]], k[0] or 0, k[1]))):
        name, measures = survey.counts.name(key[0]), np.array(sizes[key])
        length, width, area = np.quantile(measures, [0.5, 0, 1], axis=0).T.tolist()
        is_plotted = place < _MOST["histograms"] and len(measures) >= _FEWEST_TO_PLOT
        png = plots.histogram(measures[:, 0], "cm") if is_plotted else None
        rows.append(OutlineSizes(name, key[1], sources[key], length, width, area, png))
    return rows


def _path_plots(survey: Survey) -> PathPlots | None:
    if not survey.reviewed:
        return None
    summary, frames = survey.summary, [f for f in survey.counts.frames if f.is_counted]
    is_density = summary.headline.found_density is not None
    quantity = "Found per m²" if is_density else "Found per frame"
    shown = survey.abundances(_MOST["path_plots"])

    def values(run: list[FrameCounts], of: Abundance) -> list[float]:
        """One animal in a sliver is no high density, so small parts share their run's value."""
        extents = np.array([f.area_m2 if is_density else f.owned_share for f in run], float)
        is_all = of is summary.all
        is_known = (extents > 0) & [
            f.is_reviewed if is_all else f.has_count_of(of.label_id) for f in run
        ]
        found = sum(
            f.animals if is_all else sum(e.count for e in f.labels if e.label_id == of.label_id)
            for f in compress(run, is_known)
        )
        return [found / extents[is_known].sum() if each else np.nan for each in is_known]

    runs = pooled(frames)
    series = [(each.name, np.concatenate([values(run, each) for run in runs])) for each in shown]
    series = [(name, own) for name, own in series if not np.isnan(own).all()]
    if not series:
        return None
    positions = np.array([(frame.latitude, frame.longitude) for frame in frames], float)
    placed = ~np.isnan(positions).any(axis=1)
    # One position for a whole station, or a few stray fixes, would hide most of the frames.
    are_placed = all(placed[~np.isnan(own)].mean() >= 0.5 for _, own in series)
    is_map = are_placed and np.ptp(positions[placed], axis=0).any()
    latitudes, longitudes = positions[placed].T
    pictures = [
        plots.path_map(latitudes, longitudes, own[placed], quantity, is_alone=len(series) == 1)
        if is_map
        else plots.along_the_path(own, quantity)
        for _, own in series
    ]
    named = [(name, picture) for (name, _), picture in zip(series, pictures, strict=True)]
    return PathPlots(bool(is_map), is_density, int((~placed).sum()), named)
