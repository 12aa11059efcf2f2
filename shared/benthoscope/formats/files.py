from pathlib import Path

from benthoscope.errors import InvalidInputError, TooLargeError
from benthoscope.formats import circle_csv, coco
from benthoscope.formats.marks import MarkedImages

MAX_BYTES = 512 << 20


def read_marks(path: Path) -> MarkedImages:
    """Read a COCO file or a circle CSV, whichever its content is."""
    if path.stat().st_size > MAX_BYTES:
        raise TooLargeError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return coco.parse(text) if text.lstrip().startswith(("{", "[")) else circle_csv.parse(text)
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error
