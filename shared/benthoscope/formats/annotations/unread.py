"""Files that are recognised only to be refused, since they would pass for something else."""

import re
from collections.abc import Callable

from benthoscope.errors import InvalidInputError
from benthoscope.formats.tables import NearMissError

NAVIGATION = (
    "it is a navigation log, whose rows belong to times and not to images. Join it to a volume "
    "with `benthoscope volume navigation add`, or under Images, Navigation in the app"
)
_NUMBER = r" *-?\d+(\.\d*)?(e[-+]?\d+)? *"


class NavigationLogError(NearMissError):
    """The file is a navigation log, which has a reader of its own."""


def _starts_with(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.IGNORECASE).match


_TEXTS = (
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
