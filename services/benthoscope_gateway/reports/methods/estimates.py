"""What the methods say of counts, audits, sizes, diversity and comparisons."""

from collections.abc import Iterator

from benthoscope.api.comparison import BY_VOLUME, GroupComparison
from benthoscope.api.review import OutlineSource
from benthoscope.labels.taxonomy import OBJECT
from benthoscope.wording import counted
from benthoscope_gateway.comparison.methods import describe_method
from benthoscope_gateway.reports.credits import by_whom
from benthoscope_gateway.reports.methods.facts import Study, added
from benthoscope_gateway.reports.wording import figure, group_noun, has_several_taxa

_OUTLINES = {
    OutlineSource.DRAWN: "drawn",
    OutlineSource.CONFIRMED: "made by a model and confirmed by a person",
    OutlineSource.AUTOMATIC: "made by a model and not checked",
}


def describe_level(study: Study) -> Iterator[str]:
    level = study.surveys[0].summary.level
    if level == OBJECT and study.counted:
        yield "All labels were counted as one."
    elif level and level != OBJECT:
        yield f"Labels were pooled by {level}."


def describe_counts(study: Study) -> Iterator[str]:
    animals = sum(each.animals for each in study.counted)
    if (sightings := sum(each.sightings for each in study.counted)) > animals:
        yield (
            "Annotations that shared a track, or that the camera's motion carried onto each other, "
            f"were counted once, so that {sightings:,} gave a count of {animals:,}."
        )
    if dense := study.having(lambda each: each.summary.headline.density_area_m2):
        headlines = [each.summary.headline for each in dense]
        frames = counted(sum(each.density_frames or 0 for each in headlines), "reviewed frame")
        area_m2 = sum(each.density_area_m2 or 0 for each in headlines)
        yield study.where(
            dense,
            "The found density is the count divided by the area on which it was made. It rests on "
            f"{frames} with a scale, covering {figure(area_m2)} m².",
        )
    if study.having(lambda each: each.summary.headline.between_transects):
        yield "Variation within a survey is given as the standard deviation between its transects."
    if found := study.having(lambda each: not each.summary.headline.total):
        yield study.where(found, "Counts are what was found, and were not corrected for misses.")


def describe_audits(study: Study) -> Iterator[str]:
    audited = study.having(lambda each: each.summary.audit and each.summary.audit.done)
    if not (audits := [each.summary.audit for each in audited if each.summary.audit]):
        return
    units = "frames or tiles" if any(audit.is_tiled for audit in audits) else "frames"
    done, population = sum(audit.done for audit in audits), sum(audit.units for audit in audits)
    auditors = added(each.auditors for each in audited)
    yield study.where(
        audited,
        f"To measure missed and mistaken finds, the counts were frozen, and {done:,} of the "
        f"{population:,} {units} were audited in a random order"
        f"{' within each survey' * (len(audits) > 1)}"
        f"{f', by {by_whom(auditors)}' if auditors else ''}.",
    )
    yield (
        "Each was marked without sight of the annotations. The auditor was then shown those "
        "without a mark, and could add them."
    )
    if any(each.summary.frames.partly_owned for each in audited):
        yield (
            "Only the seabed that was assigned to a frame was audited in it. Where units were "
            "drawn with unequal chances, their errors were weighted by the inverse of those."
        )
    if estimated := study.having(lambda each: each.summary.headline.total):
        totals = (
            "Totals were estimated with the difference estimator of prediction-powered inference "
            "(Angelopoulos et al. 2023), which corrects the frozen counts, with any likely "
            "candidates that were still unreviewed, by their mean error in the sample."
        )
        yield totals if len(estimated) == len(audited) else study.where(estimated, totals)
        yield (
            "The 95% intervals combine gamma intervals for misses and for surplus (Fay and Feuer "
            "1997; Zou and Donner 2008). They hold for the imaged seabed, take the audit's marks "
            "as true, and leave out any error of scale."
        )


def describe_sizes(study: Study) -> Iterator[str]:
    if sources := added(each.outlines for each in study.counted):
        ways = "; ".join(f"{sources[s]:,} {way}" for s, way in _OUTLINES.items() if sources[s])
        yield (
            "Length and width (the largest and smallest Feret diameter) and area were measured "
            f"on {counted(sources.total(), 'outline')} ({ways}). Outlines that reached the edge of "
            "a frame were left out."
        )
    if authors := added(each.lengths for each in study.counted):
        animals = counted(authors.total(), "animal")
        yield f"Body length was drawn on the images for {animals}, by {by_whom(authors)}."


def describe_diversity(study: Study, comparison: GroupComparison | None) -> Iterator[str]:
    curves = study.having(lambda each: each.species.has_curve)
    is_compared = comparison is not None and has_several_taxa(comparison)
    if curves or is_compared:
        yield (
            "Only organisms entered the measures of diversity, and a coarse label counted as a "
            "taxon only if no finer one was found within it."
        )
    if comparison and is_compared:
        yield (
            "For each group, richness, the Shannon index with natural logarithms (Shannon 1948) "
            "and the Simpson index as 1 \N{MINUS SIGN} D (Simpson 1949) were computed from the "
            "found individuals on the frames that had been reviewed for all taxa. Richness was "
            f"also rarefied to {counted(comparison.rarefied_to or 0, 'individual')}, the fewest "
            "in a group that had any (Hurlbert 1971)."
        )
    if curves:
        frames = sum(each.species.frames for each in curves)
        samples = sum(each.species.samples for each in curves)
        pooling = f", whose parts were pooled into {samples:,} samples" * (samples < frames)
        within = " within each survey" * (len(curves) > 1)
        yield study.where(
            curves,
            f"Taxa were accumulated{within} by sample-based rarefaction (Colwell et al. 2004) "
            f"over {counted(frames, 'reviewed frame')}{pooling}.",
        )


def describe_comparison(comparison: GroupComparison) -> Iterator[str]:
    selection, groups = comparison.selection, counted(len(comparison.groups), "group")
    if selection.by == BY_VOLUME:
        yield "Each survey was one group."
    else:
        width = f"{selection.band or 0:g} {comparison.band_unit}".strip()
        bands = f", in bands of {width}" if selection.band else ""
        yield f"The frames were divided by {group_noun(comparison)}{bands}, into {groups}."
    yield from describe_method(comparison)


def describe_assumptions(study: Study) -> Iterator[str]:
    assumed = []
    if study.having(lambda each: each.scales):
        views = {
            "the seabed in each frame was a plane": study.having(lambda s: s.is_oblique),
            "the camera looked straight down at a level seabed": study.having(
                lambda s: s.scales and not s.is_oblique
            ),
        }
        said = [view for view, surveys in views.items() if surveys]
        assumed.append(f"that {', or else that '.join(said)}")
    if study.counted:
        assumed.append("that the path did not cross itself unnoticed")
    if assumed:
        yield f"It was assumed, and not checked, {', and '.join(assumed)}."
    if any(each.point_authors for each in study.surveys):
        yield (
            "People's labels of the sample points were taken as right, so no interval includes "
            "their mistakes. Cover is a share of the images as the camera saw them, in which what "
            "is nearer or higher counts for more. Total intervals take the images or transects as "
            "a random sample of the seabed."
        )
