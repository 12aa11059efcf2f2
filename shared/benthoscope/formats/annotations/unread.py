"""Files that are recognised only to be refused, since they would pass for something else."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benthoscope.errors import InvalidInputError
from benthoscope.formats.tables import Columns, NearMissError

_SAMPLE_POINTS = (
    "Its points sample the seabed to estimate cover, and must not be counted as animals"
)
NAVIGATION = (
    "it is a navigation log, whose rows belong to times and not to images. Join it to a volume "
    "with `benthoscope volume navigation add`, or under Images, Navigation in the app"
)
_NUMBER = r" *-?\d+(\.\d*)?(e[-+]?\d+)? *"


class NavigationLogError(NearMissError):
    """The file is a navigation log, which has a reader of its own."""


@dataclass(frozen=True)
class UnreadColumns(Columns):
    """A kind of table that is refused."""

    reason: str = ""

    def likeness(self, header: Sequence[str]) -> tuple[float, int]:
        """Return less than any other kind's, so that nobody is told to add these columns."""
        return -1, 0


# These are refused even if the user names a format, since they have the columns of a plain table.
TABLES = {
    "CoralNet table of cover": UnreadColumns(
        ("image name", "annotation status", "points"),
        reason="it is a CoralNet table of cover, which cannot be read: it has no places of animals",
    ),
}


def _starts_with(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.IGNORECASE).match


_TEXTS = (
    (
        _starts_with(rf'"[^"\n]*","[^"\n]*"(,{_NUMBER}){{4}}\s+({_NUMBER},{_NUMBER}[\r\n]+){{4}}'),
        f"it is a CPCe file, which cannot be read. {_SAMPLE_POINTS}",
    ),
    (
        _starts_with(rf"\d+ *, *-?\d+(\.0*)? *(,{_NUMBER}){{4,8}}(\r|\n|$)"),
        "it looks like MOT tracks, which cannot be read: they name no images and no frame rate",
    ),
    (
        _starts_with(r"\$(GP|GN|IN)[A-Z]{3},"),
        "it is a navigation log of raw NMEA sentences, which cannot be read. Convert it to GPX or "
        "CSV, for example with GPSBabel",
    ),
)
_is_gpx = _starts_with(r"(<\?[^>]*>\s*|<!--[^>]*>\s*)*<gpx\b")


def refuse_known_text(head: str) -> None:
    """Refuse a file that starts like one of the formats that have no header."""
    if _is_gpx(head.lstrip()):
        raise NavigationLogError(NAVIGATION)
    for recognises, reason in _TEXTS:
        if recognises(head.lstrip()):
            raise InvalidInputError(reason)
