"""The sample points of a file. They estimate cover, and are kept apart from its animals."""

from collections.abc import Mapping

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.wording import counted

# The author of labels whose file names nobody, which is what CoralNet calls it too.
UNNAMED = "Imported"
_LEAVE_OUT, _MOVE = "leave-out", "move"


def leave_out_sample_points(marked: MarkedImages) -> None:
    """Drop the sample points for a caller that wants animals, and refuse a file of nothing else."""
    if marked.sample_points and not marked.marks and not marked.label_names():
        raise InvalidInputError(
            f"it holds only sample points from {marked.sampled_in or 'a point count'}. They "
            "estimate cover, and must not be counted as animals. Import it into a volume to get "
            "its cover, or convert it to coralnet, coralnet-cover or cpce"
        )
    marked.left_out(
        len(marked.sample_points), "sample points, which estimate cover and are not animals"
    )
    marked.sample_points = []


def keep_one_label_each(marked: MarkedImages) -> None:
    """Join the marks of each sample point. A person's label goes first, then a machine's."""
    points: dict[object, list[Mark]] = {}
    for index, mark in enumerate(marked.sample_points):
        key = (mark.group, mark.filename, mark.x, mark.y) if mark.group else index
        points.setdefault(key, []).append(mark)
    marked.sample_points = [
        min(marks, key=lambda mark: (not mark.label, mark.is_a_prediction))
        for marks in points.values()
    ]
    labels = ({m.label for m in marks if not m.is_a_prediction} for marks in points.values())
    if several := sum(len(own - {""}) > 1 for own in labels):
        marked.notes.append(
            "A sample point counts once, so only the first label was taken for "
            f"{counted(several, 'point')} with several"
        )


def as_sample_point(mark: Mark) -> Mark:
    """Return a mark as a sample point, whose author's kind says whether a machine labelled it."""
    is_machines = mark.is_a_prediction or mark.author_kind == AgentKind.PROGRAM
    return mark.but(author_kind=AgentKind.MODEL) if is_machines else mark


def settle_strays(marked: MarkedImages, known: Mapping[str, ImageFacts], may_ask: bool) -> None:
    """Ask what is to become of sample points outside their images, since each changes the cover.

    Where nobody can be asked, they are left out.
    """
    kept, strays = [], []
    for mark in marked.sample_points:
        width, height = known[mark.filename].size or (0, 0)
        x, y = min(max(mark.x, 0), width), min(max(mark.y, 0), height)
        if (x, y) == (mark.x, mark.y):
            kept.append((mark, False))
        else:
            strays.append(mark)
            kept.append((mark.but(x=x, y=y, other_geometry=Geometry(Shape.POINT, (x, y))), True))
    if not strays:
        return
    found = _strays_in_words(strays, known)
    is_moved = may_ask and marked.answers.to(_stray_question(found)) == _MOVE
    marked.sample_points = [mark for mark, is_stray in kept if is_moved or not is_stray]
    which = "That point was" if len(strays) == 1 else f"Those {len(strays):,} points were"
    marked.notes.append(f"{found}. {which} {'moved onto the edge' if is_moved else 'left out'}")


def _strays_in_words(strays: list[Mark], known: Mapping[str, ImageFacts]) -> str:
    first = strays[0]
    width, height = known[first.filename].size or (0, 0)
    others = f", as do {counted(len(strays) - 1, 'other point')}" if len(strays) > 1 else ""
    return (
        f"The sample point at x {first.x:g}, y {first.y:g} lies outside {first.filename}, which "
        f"is {width} x {height} px{others}"
    )


def _stray_question(found: str) -> Question:
    return Question(
        name="outside",
        text=f"{found}. If the images have been resized or cropped since, use the originals. "
        "Otherwise, what should become of such points?",
        choices={
            _MOVE: "move them onto the edge, so that their labels count",
            _LEAVE_OUT: "leave them out of the cover",
        },
    )
