"""What is said about a survey's cover."""

from collections.abc import Sequence

from benthoscope.api.cover_results import Bounds, CoverBasis, CoverResult, CoverRow, Share
from benthoscope.cover.estimation import LEAST_IN_GROUP, LEAST_SAMPLE, Cover, CoverEstimator
from benthoscope.cover.images import is_machine_useful
from benthoscope.cover.needs import NextPoints
from benthoscope.labels.taxonomy import listed
from benthoscope.wording import counted
from benthoscope_gateway.cover.results.reading import SurveyPoints

NO_POINTS = "The survey has no points yet."
NO_SEABED = "The labelled points all show artefacts, so there is no cover to share out."
EQUAL_WEIGHTS = (
    "The images have unequal numbers of points and weigh equally, so pooling all points by hand "
    "gives other figures."
)
LABEL_FINELY = "Give such points finer labels, or choose a coarser level."
ALLOWS_FOR_COARSE = (
    "The intervals allow for any finer label on such points. If a label means “none of the finer "
    "ones”, put those beside it in the tree, and not below it."
)
_FEW_POINTS = 10


def survey_hold(cover: Cover, at: int) -> str:
    sampled = cover.tally.sampled[at]
    hold = (
        f"Cover needs {LEAST_SAMPLE} labelled points of the random sample, or a label on every "
        f"point. The sample has {sampled:,} so far."
    )
    if others := cover.tally.labelled[at] - sampled:
        hold += f" It leaves out {counted(others, 'labelled point')}, which may not be typical."
    return hold


def transect_hold(cover: Cover, at: int) -> str:
    return (
        f"A transect needs {LEAST_IN_GROUP} points of a random sample of at least {LEAST_SAMPLE}. "
        f"This one has {cover.tally.sampled[at]:,} so far."
    )


def group_hold(cover: Cover, at: int) -> str:
    return (
        f"A group needs {LEAST_IN_GROUP} points of a volume's random sample. "
        f"This one has {cover.tally.sampled[at]:,} so far."
    )


def image_hold(cover: Cover, at: int) -> str:
    return (
        f"People have labelled {cover.tally.labelled[at]:,} of its "
        f"{counted(cover.tally.points[at], 'point')}, and the machine cannot stand in for them yet."
    )


def only_counted_images(images: int, of_all: int) -> str:
    return (
        f"These figures are only about the images whose points all have a person's label: "
        f"{images:,} of {of_all:,}. They are no random choice, so they say nothing of the others, "
        "and a machine's labels alone give no figure."
    )


def first_step(work: NextPoints, unlabelled: int) -> str | None:
    """Say what the first figures of the whole survey need."""
    if not work.to_label:
        return None
    if work.to_label == unlabelled:
        return f"Label the remaining {counted(unlabelled, 'point')} to get the cover of all images."
    if waiting := waiting_points(work):
        return f"{waiting} That gives the first figures for all images."
    return f"Label the next {counted(work.to_label, 'point')} of the sample to get first figures."


def waiting_points(work: NextPoints) -> str | None:
    if not work.joining:
        return None
    return (
        f"Label the next {counted(work.to_label, 'point')} of the sample, and {work.joining:,} "
        "more will count."
    )


def coarse_points(points: int, labels: Sequence[str]) -> str:
    verb = "is" if points == 1 else "are"
    return f"{counted(points, 'point')} {verb} labelled only as {listed(labels, 5)}."


def label_note(
    points: int, is_estimated: bool, finer: Sequence[str], coarser: Sequence[str]
) -> str | None:
    notes = []
    if is_estimated and points < _FEW_POINTS:
        notes.append(
            f"It rests on only {counted(points, 'labelled point')}, so go by its interval."
        )
    if finer:
        notes.append(f"It does not include what was labelled more finely, as {listed(finer, 5)}.")
    if coarser:
        notes.append(
            f"It lacks its part of the points labelled only as {listed(coarser, 5)}, so go by its "
            "intervals."
        )
    return " ".join(notes) or None


def labelling_advice(shares: Sequence[Share], precision: float, points: int) -> str | None:
    """Return None if only points with too coarse a label keep the intervals wide."""
    margin = _margin(precision)
    if all(share.is_exact for share in shares):
        return "Every point is labelled, so there is no error of labelling."
    if points:
        more = counted(points, "more point")
        return f"Labelling intervals within {margin} need about {more} of the sample."
    if all(_reach(share, share.labelling) <= precision for share in shares):
        return f"The labelling intervals are within {margin}."
    return None


def total_advice(
    shares: Sequence[Share], precision: float, units: int | None, unit: str
) -> str | None:
    """`units` is None if there is only one."""
    margin = _margin(precision)
    if units is None:
        return "One image cannot tell how many images the seabed around it needs."
    if units:
        more = counted(units, f"more {unit}")
        return f"Total intervals within {margin} need about {more}, labelled alike."
    if all(_reach(share, share.total or share.labelling) <= precision for share in shares):
        return f"The total intervals are within {margin}."
    return None


def _margin(precision: float) -> str:
    return f"±{100 * precision:.3g} percentage points"


def _reach(share: Share, bounds: Bounds) -> float:
    return max(share.value - bounds.low, bounds.high - share.value)


def estimate_notes(estimator: CoverEstimator, unseen: float) -> list[str]:
    """`unseen` is the most cover that a label may have if no labelled point has it."""
    if not estimator.has_sample:
        missing = counted(int((~estimator.points.is_labelled).sum()), "point")
        return [f"The labelling intervals allow for any label on the {missing} without one."]
    notes = [f"Something that none of these labels includes may still cover up to {unseen:.1%}."]
    if not estimator.is_predicted.any():
        notes.append("The machine has not labelled the points, so the sample stands alone.")
    elif not is_machine_useful(estimator):
        notes.append("The machine's labels help little so far, so the sample stands almost alone.")
    elif waiting := int((~estimator.is_predicted & (estimator.open > 0)).sum()):
        notes.append(f"The machine has not labelled {counted(waiting, 'image')}.")
    if gaps := len(estimator.sample.gaps):
        notes.append(
            f"The intervals are wider for {counted(gaps, 'unanswered point')} within the sample."
        )
    is_open = estimator.points.is_labelled & ~estimator.points.is_prior
    if outside := int(is_open.sum()) - len(estimator.sample.labelled):
        notes.append(
            f"Not yet counted in the random sample: {counted(outside, 'labelled point')}. The "
            "sample takes the points in a random order, and some earlier ones have no label."
        )
    return notes


def survey_notes(whole: CoverRow, artefacts: Sequence[str], read: SurveyPoints) -> list[str]:
    notes = []
    if read.images_to_place:
        notes.append(
            f"The figures leave out {counted(read.images_to_place, 'image')} without points."
        )
    if artefacts:
        notes.append(f"Points with these labels are left out of the total: {listed(artefacts, 8)}.")
    if read.disputed:
        notes.append(
            f"People disagree on {counted(read.disputed, 'point')}. The earliest label counts "
            "until that is settled."
        )
    if whole.total_between == "images":
        notes.append(
            "There is one transect, so the total intervals take its images as independent. "
            "They hold for the seabed that it sampled, and not for a wider site."
        )
    return notes


def describe_estimator(result: CoverResult) -> str:
    """Return the sentences for the methods of a paper."""
    whole = result.all
    if whole.basis is None:
        return whole.no_cover or ""
    points = f"{counted(whole.points, 'point')} on {counted(whole.images, 'image')}"
    if whole.basis == CoverBasis.COUNTED:
        sentences = [f"People labelled all {points}."]
    elif whole.basis == CoverBasis.COUNTED_IMAGES:
        sentences = [f"Only the fully labelled images were used, with {points}."]
    elif whole.sampled < LEAST_SAMPLE:
        sentences = [f"People labelled {whole.labelled:,} of the {points}."]
    else:
        sentences = [f"People labelled a random sample of {whole.sampled:,} of the {points}."]
    if result.accuracy is not None:
        sentences.append(
            f"A classifier, which named {result.accuracy:.0%} of the sample rightly in "
            "cross-validation, gave probabilities for the points. Their mean was corrected by the "
            "sample with a regression estimator (prediction-powered inference)."
        )
    sentences.append(
        "Each image's points together had the same weight, and points on artefacts were then "
        "left out of the denominator."
    )
    if any(label.is_rest for label in result.labels):
        sentences.append(
            "Points with only a coarser label were kept apart, and the intervals of the finer "
            "labels allow for all of them."
        )
    if whole.total_between:
        sentences.append(
            "The 95% intervals are Clopper-Pearson intervals at an effective sample size (Korn "
            f"and Graubard 1998). The total ones include the variation between "
            f"{whole.total_between}."
        )
    return " ".join(sentences)
