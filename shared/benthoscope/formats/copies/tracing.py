"""Traces a file's places back to pixels of the images as they are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from benthoscope.api.fields import Question
from benthoscope.errors import InvalidInputError
from benthoscope.formats.copies import resizing
from benthoscope.formats.copies.renaming import is_from_roboflow
from benthoscope.formats.copies.resizing import Fit, Scaling
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages, View
from benthoscope.geometry.orientation import NOT_TURNED, Size, to_stored, upright_size
from benthoscope.geometry.shapes import Geometry, Shape

# Corners are rounded, and a mask's are whole pixels, so a right angle is never exact.
_MAX_COSINE_OF_A_RIGHT_ANGLE = 0.02


@dataclass(frozen=True, slots=True)
class Trace:
    """The way from the places on a tool's copy of one image to those on the stored image."""

    size: Size = (0, 0)  # as stored, which matters only for a turned copy
    orientation: int = NOT_TURNED  # by which the copy was turned
    scaling: Scaling | None = None
    polygon_scaling: Scaling | None = None  # if it is not the same
    is_cropped: bool = False

    def apply(self, mark: Mark, filename: str) -> Mark:
        scaling = (mark.shape == Shape.POLYGON and self.polygon_scaling) or self.scaling
        if scaling:
            mark = _scaled(mark, scaling)
        if self.orientation != NOT_TURNED:
            mark = mark.moved(lambda geometry: to_stored(geometry, self.size, self.orientation))
        return mark if mark.filename == filename else mark.but(filename=filename)


class Tracer:
    """Decides for each annotated image how the tool saw it, and asks where nothing shows that."""

    def __init__(
        self, marked: MarkedImages, filenames: Mapping[str, str], known: Mapping[str, ImageFacts]
    ) -> None:
        self._marked, self._filenames, self._known = marked, filenames, known
        self._views_by_size = {
            name: view for name in filenames if (view := self._view_by_size(name))
        }
        self._views_seen = set(self._views_by_size.values())
        self.notes: dict[str, None] = {}

    def trace(self, name: str) -> Trace:
        marked, filename = self._marked, self._filenames[name]
        facts = self._known[filename]
        if facts.size is None:
            if marked.in_fractions:
                raise InvalidInputError(f"The size of {filename} is needed, and is not known")
            return Trace()
        orientation = NOT_TURNED
        if facts.is_turned and self._view(name) == View.UPRIGHT:
            orientation = facts.known_orientation(filename)
        trace = Trace(facts.size, orientation)
        seen, stated = upright_size(facts.size, orientation), marked.images[name].size
        if self._is_roboflow_copy(name):
            return self._of_roboflow_copy(name, trace, seen)
        if stated == facts.size != seen:
            # Label Studio, for one, shows an image upright but states its stored size.
            if not marked.polygons_follow_stated_size:
                return trace
            stretch = resizing.scaling_back(stated, seen, Fit.STRETCHED)
            return replace(trace, polygon_scaling=stretch)
        if stated and stated != seen:
            if marked.states_proportions and resizing.have_same_proportions(stated, seen):
                return replace(trace, scaling=resizing.scaling_back(stated, seen, Fit.STRETCHED))
            if marked.view == View.STORED or stated == seen[::-1]:
                raise InvalidInputError(
                    f"{filename} is {seen[0]} x {seen[1]} px, but was annotated at "
                    f"{stated[0]} x {stated[1]}. It has been resized or turned since"
                )
            fit = marked.answers.to(resizing.fit_question(filename, stated, seen))
            return self._resized(trace, stated, seen, Fit(fit))
        return self._resized(trace, seen, seen, Fit.STRETCHED)

    def _is_roboflow_copy(self, name: str) -> bool:
        return is_from_roboflow(name) and not is_from_roboflow(self._filenames[name])

    def _of_roboflow_copy(self, name: str, trace: Trace, seen: Size) -> Trace:
        marked, done = self._marked, self._marked.preprocessing
        if done and done.distortion:
            raise InvalidInputError(
                f"Roboflow has changed its copies of the images ({done.distortion[:100]}), so "
                "their places cannot be traced back. Use the export's own images, or export a "
                "version without augmentation, tiles or crops"
            )
        copy_size = marked.images[name].size or (done.size if done else None)
        if done:
            fit = done.fit
        elif copy_size is None:
            fit = Fit.STRETCHED
            note = f"Without its {resizing.README}, Roboflow's copies are taken to show the whole "
            self.notes[f"{note}of each image. If they have borders, give the whole export"] = None
        elif resizing.have_same_proportions(copy_size, seen):
            fit = Fit.STRETCHED
        else:
            question = resizing.fit_question(self._filenames[name], copy_size, seen)
            fit = Fit(marked.answers.to(question))
        return self._resized(trace, copy_size or seen, seen, fit)

    def _resized(self, trace: Trace, copy_size: Size, seen: Size, fit: Fit) -> Trace:
        scaling = resizing.scaling_back(copy_size, seen, fit)
        if copy_size != seen:
            self.notes["Places on resized copies were scaled back to the images"] = None
        if self._marked.in_fractions:
            scaling = scaling.of_shares(copy_size)
        elif copy_size == seen:
            return trace
        is_cropped = fit == Fit.CROPPED and not resizing.have_same_proportions(copy_size, seen)
        if is_cropped:
            self.notes["Images of which only a crop was annotated do not count as searched"] = None
        return replace(trace, scaling=scaling, is_cropped=is_cropped)

    def _view_by_size(self, name: str) -> View | None:
        """Return the view that the stated size shows, if the two views differ in size."""
        facts, stated = self._known[self._filenames[name]], self._marked.images[name].size
        if self._marked.view or not (facts.is_turned and facts.size and facts.orientation):
            return None
        upright = upright_size(facts.size, facts.orientation)
        if upright == facts.size:
            return None
        return {facts.size: View.STORED, upright: View.UPRIGHT}.get(stated or (0, 0))

    def _view(self, name: str) -> View:
        marked = self._marked
        if marked.view == View.STORED:
            return View.STORED
        question = view_question(self._filenames[name])
        answer = marked.answers.given(question)
        if by_size := self._views_by_size.get(name):
            if answer and answer != by_size:
                note = f"Images whose {by_size} size the file states were read as {by_size}"
                self.notes[note] = None
            return by_size
        if said := answer or marked.view:
            return View(said)
        done = marked.preprocessing
        if done and done.is_upright and self._is_roboflow_copy(name):
            return View.UPRIGHT
        # One tool treats all images alike, so the sizes of the others tell of this one too.
        if len(self._views_seen) == 1:
            return next(iter(self._views_seen))
        return View(marked.answers.to(question))


def view_question(filename: str = "An image") -> Question:
    return Question(
        name="orientation",
        text=f"{filename} has an EXIF orientation, and the file does not say which way up it was "
        "annotated. Did the tool turn such images?",
        choices={
            View.UPRIGHT: "it turned them as a photo viewer does, like CVAT and Label Studio",
            View.STORED: "it ignored the orientation, and showed the pixels as they are stored",
        },
    )


def _scaled(mark: Mark, scaling: Scaling) -> Mark:
    """Return the mark with its shape scaled, and with that shape's own circle."""
    factor_x, factor_y, shift_x, shift_y = scaling

    def scaled(points: tuple[float, ...]) -> list[float]:
        numbers = list(points)
        numbers[::2] = [round(x * factor_x + shift_x, 2) for x in points[::2]]
        numbers[1::2] = [round(y * factor_y + shift_y, 2) for y in points[1::2]]
        return numbers

    shape = mark.shape
    if shape == Shape.CIRCLE:
        numbers = [*scaled((mark.x, mark.y)), mark.r * max(factor_x, factor_y)]
    else:
        numbers = scaled(mark.geometry.points)
    if shape == Shape.RECTANGLE and not _has_right_angle(numbers):
        shape = Shape.POLYGON
    geometry = Geometry.checked(shape, numbers)
    x, y, r = geometry.circle
    other = None if shape == Shape.CIRCLE else geometry
    outline = mark.detected_outline and tuple(scaled(mark.detected_outline))
    return mark.but(x=x, y=y, r=r, other_geometry=other, detected_outline=outline)


def _has_right_angle(corners: list[float]) -> bool:
    """Return whether a parallelogram is a rectangle. Stretching a rotated one shears it."""
    first, second, third = map(complex, corners[0:6:2], corners[1:6:2])
    side, next_side = second - first, third - second
    product = side.real * next_side.real + side.imag * next_side.imag
    return abs(product) <= _MAX_COSINE_OF_A_RIGHT_ANGLE * abs(side) * abs(next_side)
