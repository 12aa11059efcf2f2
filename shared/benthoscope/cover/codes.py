"""The codes that point counts commonly give to points that show no seabed."""

from benthoscope.labels.lineages import folded

# Short codes such as "OFF", "NA" or "UNK" mean different things in different code sets.
_ARTEFACT_CODES = {
    *("tape", "wand", "shad", "shadow", "tws", "tape, wand, shadow", "transect tape"),
    *("transect hardware", "framer", "quadrat frame"),
    *("unclear", "unscorable", "unscoreable", "blurry", "out of focus"),
}


def is_artefact_code(name: str) -> bool:
    """Return whether a label of this name leaves the denominator, if no label tree says."""
    return folded(name) in _ARTEFACT_CODES
