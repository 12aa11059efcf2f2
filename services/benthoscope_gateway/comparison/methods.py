"""How a comparison's figures were made, in sentences for a paper."""

from benthoscope.api.comparison import DensityBasis, GroupComparison, GroupEstimate


def describe_method(comparison: GroupComparison) -> list[str]:
    """Return only what applies to this comparison."""
    unit = "segment" if comparison.selection.segment_m else "transect"
    rows = [r for r in (comparison.all, *comparison.labels) if any(c.density for c in r.groups)]
    corrected = [row for row in rows if row.basis == DensityBasis.CORRECTED]
    has_intervals = _has_intervals([cell.density for row in rows for cell in row.groups])
    sentences = []
    if rows:
        sentences.append(
            f"A group's density was the sum of its {unit}s' counts over the sum of their areas."
        )
    if has_intervals:
        sentences.append(
            f"Its 95% interval took the {unit} as the sampling unit. The variance came from a "
            f"jackknife over the {unit}s, was widened by Student's t for their effective number, "
            "and was never less than that of a Poisson count. It gave a gamma interval (Fay and "
            "Feuer 1997), which allows for skewed counts and for groups in which none were found."
        )
    if corrected:
        sentences.append(
            "Each volume's count in a group was corrected for missed and mistaken animals by the "
            "audited images that lay in that group, with the difference estimator (Angelopoulos "
            "et al. 2023)."
        )
        if has_intervals:
            sentences.append(
                f"The audits' errors were added to the variation between {unit}s by the method of "
                "Zou and Donner (2008)."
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
                f"Its 95% interval was a gamma interval from a jackknife over the {unit}s."
            )
    return sentences


def _has_intervals(figures: list[GroupEstimate | None]) -> bool:
    return any(figure and figure.low is not None for figure in figures)
