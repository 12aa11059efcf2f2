"""What the methods say of cover surveys and substrate maps."""

from collections.abc import Iterator

from benthoscope.api.cover import PointDesign
from benthoscope.wording import counted
from benthoscope_gateway.cover.results.wording import describe_estimator
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports.credits import by_whom
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.substrate.checks import FEWEST_POINTS, LEAST_RIGHT
from benthoscope_gateway.substrate.densities import how_right

_DESIGNS = {
    PointDesign.RANDOM: "at random",
    PointDesign.STRATIFIED: "at random, one in each cell of a grid",
    PointDesign.GRID: "on an even grid",
}


def describe_cover(survey: Survey) -> Iterator[str]:
    """Yield sentences for a paper."""
    for cover in survey.covers:
        named = f" (“{cover.survey.name}”)" if len(survey.covers) > 1 else ""
        yield f"Percent cover{named} was measured at sample points."
        yield describe_design(cover.survey)
        yield describe_estimator(cover.result)
        if cover.authors:
            labels = counted(sum(cover.authors.values()), "label")
            yield f"The points received {labels}, from {by_whom(cover.authors)}."
    if survey.substrates:
        yield (
            "A classifier that had learnt from the labelled points gave a substrate to each cell "
            "of a coarse grid over the frames, except where a person had corrected it. Each "
            "animal took the substrate of its cell. A density is given for the substrates whose "
            f"cells held at least {FEWEST_POINTS} points of the random sample, and were right at "
            f"{LEAST_RIGHT:.0%} or more of them."
        )
    for name, densities in survey.substrates:
        named = f" for “{name}”" if len(survey.substrates) > 1 else ""
        yield f"{how_right(densities.check)}{named}."


def describe_design(survey: t.CoverSurvey) -> str:
    if survey.design == PointDesign.IMPORTED:
        return "The points were placed in another tool, and imported."
    margin = f", with a margin of {100 * survey.margin:g}% at each edge" if survey.margin else ""
    return (
        f"Each image got {counted(survey.points_per_image or 0, 'point')} "
        f"{_DESIGNS[survey.design]}{margin} (seed {survey.seed})."
    )
