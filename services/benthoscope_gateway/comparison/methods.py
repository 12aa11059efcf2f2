"""How a comparison's figures were made, in sentences for a paper."""

from collections.abc import Iterator

from benthoscope.api.comparison import DensityBasis, GroupComparison, GroupEstimate
from benthoscope.wording import counted


def describe_method(comparison: GroupComparison) -> list[str]:
    """Return only what applies to this comparison."""
    unit = "segment" if comparison.selection.segment_m else "transect"
    rows = [r for r in (comparison.all, *comparison.labels) if any(c.density for c in r.groups)]
    corrected = [row for row in rows if row.basis == DensityBasis.CORRECTED]
    has_intervals = _has_intervals([cell.density for row in rows for cell in row.groups])
    sentences = [*_on_replicates(comparison, unit)]
    if rows:
        sentences.append(
            f"A group's density was the sum of its {unit}s' counts over the sum of their areas."
        )
    if has_intervals:
        sentences.append(
            "Its 95% interval was a gamma interval (after Fay and Feuer 1997) from that group's "
            "replicates alone. With their counts y and areas a, which sum to Y and A, let "
            "V = Σ(y \N{MINUS SIGN} aY/A)² + 2Y and p = Ym/(A + m), where m is the largest area. "
            "The term 2Y allows for clumped animals, and p for patches that few replicates may "
            "miss. The lower limit was the 2.5% point of a gamma distribution with mean Y and "
            "variance V + p² (at most Y²), and the upper limit the 97.5% point of one with mean "
            "Y + 2 and variance V + 4p² + 4, each divided by A."
        )
    if corrected:
        sentences.append(
            "Each volume's count in a group was corrected for missed and mistaken animals by the "
            "audited images that lay in that group, with the difference estimator (Angelopoulos "
            "et al. 2023)."
        )
        if has_intervals:
            sentences.append(
                f"The corrected count was shared among the {unit}s as the known animals were, and "
                "the clump of 2 grew by the ratio of corrected to known animals. The lower "
                "limit's mean was one such clump less than Y. The audits' "
                "errors were added to the interval by the method of Zou and Donner (2008)."
            )
    if len(corrected) < len(rows):
        sentences.append(
            "Where a taxon could not be corrected in every group, its uncorrected densities were "
            "compared."
            if corrected
            else "The densities that were compared were not corrected for missed animals."
        )
    if comparison.cover:
        sentences.append("A group's cover gave each of its images the same weight.")
        if _has_intervals([figure for row in comparison.cover for figure in row.groups]):
            sentences.append(
                f"Its 95% interval allowed for the variation between {unit}s and for the error of "
                "labelling, through an effective number of points (Korn and Graubard 1998)."
            )
    if comparison.sizes:
        sentences.append("A group's mean length was that of all its measured animals.")
        if _has_intervals([s.mean_cm for row in comparison.sizes for s in row.groups if s]):
            sentences.append(
                f"Its 95% interval came from a jackknife over three or more {unit}s, with "
                "Student's t on a logarithmic scale."
            )
    return sentences


def _on_replicates(comparison: GroupComparison, unit: str) -> Iterator[str]:
    """Account for the replicates, which need not be as many as the surveys' transects."""
    if not (replicates := comparison.transects):
        return
    wholes = {(each.volume_id, each.transect, each.segment) for each in replicates}
    named = sum(bool(segment if unit == "segment" else transect) for _, transect, segment in wholes)
    sources = [counted(named, unit)] * bool(named)
    if others := len(wholes) - named:
        sources.append(f"{counted(others, 'set')} of frames without a {unit}")
    came = f"The {counted(len(replicates), 'replicate')} came from {' and '.join(sources)}"
    yield f"{came}{', divided where they lay in several groups' * (len(replicates) > len(wholes))}."
    used = sum(cell.density.transects for cell in comparison.all.groups if cell.density)
    if 0 < used < len(replicates):
        yield f"Of those replicates, {used:,} gave densities."


def _has_intervals(figures: list[GroupEstimate | None]) -> bool:
    return any(figure and figure.low is not None for figure in figures)
