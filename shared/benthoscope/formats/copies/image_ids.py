"""Finds the images that a COCO result list means by its numbers, where no dataset says so."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.questions import Answers

NAMES, POSITIONS = "names", "positions"
QUESTION = Question(
    name="image-ids",
    text="This list of a model's results gives images only by number. The COCO file on which the "
    "model was run says what the numbers mean, so zip the two together. "
    "Without it, what are the numbers?",
    choices={
        NAMES: "the images' names, so 42 is 42.jpg or 000042.jpg",
        POSITIONS: "the images' positions when sorted by name, so 1 is the first",
    },
)


def is_number(name: str) -> bool:
    return name.isascii() and name.isdecimal()


def match_numbers(
    names: Collection[str], known: Collection[str], answers: Answers
) -> dict[str, str]:
    """Return the image of each name that is a number."""
    numbers = [name for name in names if is_number(name)]
    by_stem: dict[str, list[str]] = defaultdict(list)
    for filename in sorted(known):
        if is_number(stem := PurePosixPath(filename).stem):
            by_stem[stem.lstrip("0")].append(filename)
    named = {number: fits for number in numbers if (fits := by_stem.get(number.lstrip("0")))}
    positions = {str(position): name for position, name in enumerate(sorted(known), start=1)}
    counted = {number: positions[number] for number in numbers if number in positions}

    # Ultralytics writes a name as a number only if it is one, so other names show what these are.
    are_names = len(numbers) < len(names) or (
        len(named) == len(numbers)
        and (len(counted) < len(numbers) or all(named[n] == [counted[n]] for n in numbers))
    )
    answer = (answers.given(QUESTION) or NAMES) if are_names else answers.to(QUESTION)
    if answer == NAMES:
        return _only_fits(named)
    if beyond := [number for number in numbers if number not in counted]:
        raise InvalidInputError(
            f"The image id {beyond[0]} is not a position from 1 to {len(positions):,}"
        )
    return counted


def _only_fits(named: Mapping[str, list[str]]) -> dict[str, str]:
    for number, fits in named.items():
        if len(fits) > 1:
            raise InvalidInputError(f"The image id {number} could mean {fits[0]} or {fits[1]}")
    return {number: fits[0] for number, fits in named.items()}
