"""Counts and densities of the animals on each substrate, by the rules of the Counts page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy.orm import Session

from benthoscope.api import substrate as api
from benthoscope.api.ecology import Summary
from benthoscope.api.navigation import PathLabel
from benthoscope.wording import counted
from benthoscope_gateway.cover.learning.learner import classifier_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.ecology.groups import NO_TRANSECT, FrameGroup, is_seen
from benthoscope_gateway.ecology.label_rows import ALL, Key
from benthoscope_gateway.substrate.checks import FEWEST_POINTS, LEAST_RIGHT
from benthoscope_gateway.substrate.legend import NOT_MAPPED, Ground
from benthoscope_gateway.substrate.mapped import MappedFrames

_Parts = dict[Ground, list[CountedFrame]]


def densities_by_substrate(
    session: Session,
    survey: t.CoverSurvey,
    counts: VolumeCounts,
    summary: Summary,
    substrate_level: str | None,
) -> api.SubstrateDensities:
    """Divide the figures of the volume's summary among the substrates of the survey's maps."""
    mapped = MappedFrames(session, survey, counts, substrate_level)
    frames, maps, checks = mapped.frames, mapped.maps, mapped.checks
    whole: _Parts = defaultdict(list)
    transects: dict[str, _Parts] = defaultdict(lambda: defaultdict(list))
    for frame in filter(is_seen, frames.values()):
        for ground, part in mapped.parts_of(frame):
            whole[ground].append(part)
            transects[frame.transect or NO_TRANSECT][ground].append(part)
    order = sorted(whole, key=lambda g: (g.label_id is None, -_extent(whole[g]), g.name))
    keys: list[Key] = [ALL, *(each.label_id for each in summary.labels)]

    is_held = bool(summary.no_density)

    def row(ground: Ground, parts: _Parts) -> api.Substrate:
        group, doubt = FrameGroup(parts[ground], counts, is_held), checks.doubt_about(ground)
        return api.Substrate(
            label_id=ground.label_id,
            name=ground.name,
            frames=len(parts[ground]),
            counts=[*_counts(group, keys, is_trusted=not doubt)],
            check=checks.of(ground) if parts is whole and ground != NOT_MAPPED else None,
            no_density=doubt,
        )

    def rows(parts: _Parts) -> list[api.Substrate]:
        return [row(ground, parts) for ground in order if ground in parts]

    doubted = [ground.name for ground in order if ground.label_id and checks.doubt_about(ground)]
    learnt = classifier_of(session, survey) if maps else None
    outdated = sum(not learnt or each.classifier != learnt.fingerprint for each in maps.values())
    return api.SubstrateDensities(
        survey_id=survey.id,
        level=counts.level,
        substrate_level=mapped.legend.level,
        frames=len(frames),
        mapped=len(maps),
        outdated=outdated,
        unmeasured=summary.frames.unmeasured,
        check=checks.of_all(),
        labels=[
            PathLabel(label_id=each.label_id, name=each.name)
            for each in (summary.all, *summary.labels)
        ],
        substrates=rows(whole),
        transects=[
            api.TransectSubstrates(name=name, substrates=rows(parts))
            for name, parts in transects.items()
            if len(transects) > 1
        ],
        no_density=summary.no_density,
        notes=[*_notes(len(frames), len(maps), outdated, checks.of_all(), doubted)],
    )


def _extent(parts: Sequence[CountedFrame]) -> float:
    return sum(part.owned_share for part in parts)


def _counts(
    group: FrameGroup, keys: Sequence[Key], is_trusted: bool
) -> Iterator[api.SubstrateCount]:
    for key in keys:
        density = group.density(key)
        yield api.SubstrateCount(
            found=group.found[key],
            found_density=density.value if density and is_trusted else None,
            density_found=density.found if density else None,
            density_area_m2=density.extent if density else None,
        )


def how_right(check: api.MapCheck) -> str:
    """Say how often the maps are right, as a sentence without its full stop."""
    if not check.share:
        return "No point of the random sample lies on a mapped image, so the map is unchecked"
    # Halves are rounded up, as in the app.
    value, low, high = (int(100 * share + 0.5) for _, share in check.share)
    return (
        f"The map is right at {check.right:,} of {counted(check.points, 'point')} of the random "
        f"sample ({value}%, with a 95% interval of {low}% to {high}%)"
    )


def _notes(
    frames: int, mapped: int, outdated: int, check: api.MapCheck, doubted: Sequence[str]
) -> Iterator[str]:
    if not mapped:
        yield "No image has a substrate map yet"
        return
    yield f"The substrates are those of a machine's coarse map. {how_right(check)}"
    if doubted:
        yield (
            f"A substrate has a density once the map is right at {LEAST_RIGHT:.0%} of its sample "
            f"points, and these are at least {FEWEST_POINTS}. Label more points, or choose a "
            f"coarser level of substrates, for: {', '.join(doubted)}"
        )
    if mapped < frames:
        yield f"Counted frames without a substrate map: {frames - mapped:,}"
    if outdated:
        yield (
            f"The substrate map of {counted(outdated, 'frame')} is older than the latest answers. "
            "Map the volume again to use what the classifier has learnt from them"
        )
