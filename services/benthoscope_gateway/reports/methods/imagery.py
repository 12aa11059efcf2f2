"""What the methods say of the images, and of the seabed that they show."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from benthoscope.api.frames import HOLD_REASONS, ScaleSource
from benthoscope.ecology.longitudes import unwrapped, wrapped
from benthoscope.wording import counted
from benthoscope_gateway.reports.methods.facts import Facts, Imagery, Study, added
from benthoscope_gateway.reports.wording import day, degrees, figure, joined, span, without_advice

_MOST_SIZES = 3


def describe_imagery(study: Study) -> Iterator[str]:
    surveys, imagery = study.surveys, [each.imagery for each in study.surveys]
    sizes = added(each.sizes for each in imagery)
    frames = counted(sizes.total(), "frame")
    if 0 < len(sizes) <= _MOST_SIZES:
        shapes = (f"{w}\N{NO-BREAK SPACE}\N{MULTIPLICATION SIGN} {h}" for w, h in sorted(sizes))
        frames += f" of {' or '.join(shapes)} pixels"
    elif sizes:
        frames += f" of {span([w * h / 1e6 for w, h in sizes])} megapixels"
    if len(surveys) == 1:
        yield f"The survey “{surveys[0].name}” consisted of {frames}."
    else:
        yield f"The {len(surveys):,} surveys consisted of {frames}."
    if from_video := sum(each.from_video for each in imagery):
        which = "All" if from_video == sizes.total() else f"Of these, {from_video:,}"
        yield f"{which} came from video."
    if taken := when_and_where(imagery):
        yield f"They were taken {taken}."
    yield from study.each(lambda survey: survey.on_navigation)
    version = surveys[0].history.versions["benthoscope"]
    term = ", in which a survey is called a volume" * (len(surveys) > 1)
    yield f"The analysis was made with Benthoscope {version}{term}."


def period(days: Sequence[date]) -> str:
    return " to ".join(dict.fromkeys((day(min(days)), day(max(days)))))


def when_and_where(imagery: Sequence[Imagery]) -> str:
    """Say for how many frames each thing is known, unless that is all of them."""
    frames, known = sum(own.sizes.total() for own in imagery), added(own.known for own in imagery)
    basis = {
        what: f" (known for {counted(n, 'frame')})" * (n < frames) for what, n in known.items()
    }
    phrases = []
    if days := [each for own in imagery for each in own.days]:
        phrases.append(f"{'on' if len({*days}) == 1 else 'from'} {period(days)}{basis['day']}")
    if depths := [each for own in imagery for each in own.depths_m]:
        shown = span(depths)
        phrases.append(
            f"at {'depths' if ' to ' in shown else 'a depth'} of {shown} m{basis['depth']}"
        )
    if latitudes := [each for own in imagery for each in own.latitudes]:
        east = unwrapped(np.array([wrapped(each) for own in imagery for each in own.longitudes]))
        north_south = span(latitudes, lambda at: degrees(at, "NS"))
        west_east = span(east, lambda at: degrees(wrapped(at), "EW"))
        phrases.append(f"at {north_south}, {west_east}{basis['position']}")
    return joined(phrases)


def describe_seabed(study: Study) -> Iterator[str]:
    if unusable := sum(each.summary.frames.unusable for each in study.counted):
        yield f"We left out {counted(unusable, 'frame')} as unusable."
    if zoned := study.having(lambda each: each.history.zones):
        zones = span([len(each.history.zones) for each in zoned])
        fixed = f"{zones} fixed zone{'s' * (zones != '1')}"
        yield study.where(zoned, f"Counts and areas leave out {fixed} of every frame.")
    yield from _overlap(study)
    yield from _scale(study)


def _overlap(study: Study) -> Iterator[str]:
    if unchecked := study.having(lambda each: not each.history.rules.checks_overlap):
        whole = "Frames were not checked for overlap, so every usable one was counted whole."
        yield study.where(unchecked, whole)
    checked = study.having(lambda each: each.history.rules.checks_overlap)
    if unmeasured := sum(each.summary.frames.unmeasured for each in checked):
        yield f"Overlap was not checked for {counted(unmeasured, 'frame')}."
    measured = [
        each
        for each in checked
        if each.summary.frames.counted + each.summary.frames.overlapping
        > max(each.summary.frames.unmeasured, 1)
    ]
    if not measured:
        return
    tallies = [each.summary.frames for each in measured]
    in_part, repeated = sum(t.partly_owned for t in tallies), sum(t.overlapping for t in tallies)
    matched = "Each frame was matched with those before it"
    if in_part or repeated:
        yield study.where(
            measured,
            f"{matched} to find overlap, and each piece of seabed was assigned to the first usable "
            "frame that showed it.",
        )
        parts = {
            "counted whole": sum(t.counted for t in tallies) - in_part,
            "counted in part": in_part,
            "added no seabed": repeated,
        }
        yield f"Of the usable frames, {joined([f'{n:,} {how}' for how, n in parts.items() if n])}."
    else:
        yield study.where(measured, f"{matched}, and no overlap was found.")
    if pairs := sum(each.overruled_pairs for each in checked):
        yield f"On inspection, overlap was ruled out for {counted(pairs, 'pair')} of frames."


def _source(source: ScaleSource, surveys: Sequence[Facts]) -> str:
    optics = [each.history.optics for each in surveys if each.scales[source]]
    apart = span([each.laser_spacing_m or 0 for each in optics], "{:g}".format)
    view = span([each.field_of_view_deg or 0 for each in optics], "{:g}°".format)
    return {
        ScaleSource.DRAWN: f"laser dots {apart} m apart that were placed by hand",
        ScaleSource.METADATA: "the pixel sizes or footprints in the metadata",
        ScaleSource.LASERS: f"laser dots {apart} m apart that were detected automatically, and "
        "confirmed by a person on a sample of frames",
        ScaleSource.HEIGHT: f"the camera's height and its field of view of {view}",
        ScaleSource.GIVEN: "a width of the view that was given for a whole camera or video",
    }[source]


def _scale(study: Study) -> Iterator[str]:
    if scaled := study.having(lambda each: each.scales):
        used = added(each.scales for each in scaled).most_common()
        sources = (f"{_source(source, scaled)} ({counted(n, 'frame')})" for source, n in used)
        even = ", and was taken as even across a frame" * all(not s.on_tilts for s in scaled)
        yield study.where(scaled, f"Scale came from {', and from '.join(sources)}{even}.")
        yield from study.each(lambda survey: survey.on_tilts * survey.has_counts)
    if medians := [each.imagery.mm_per_px for each in scaled if each.imagery.mm_per_px]:
        yield f"The median resolution was {span(medians, lambda n: figure(n, 2))} mm per pixel."
    for hold, count in added(each.scale_holds for each in study.counted).most_common():
        why = without_advice(HOLD_REASONS[hold])
        yield f"The scale of {counted(count, 'frame')} was not used, because {why}."
    if framed := sum(each.with_surround for each in study.counted):
        yield f"Black or transparent surround was taken off the area of {counted(framed, 'frame')}."
    if unscaled := study.having(lambda each: not each.scales and each.summary.frames.counted):
        yield study.where(unscaled, "No areas were measured, for lack of a scale.")
