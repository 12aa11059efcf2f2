"""Which of our annotations a push may send, of images and of videos alike."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.review import OutlineSource
from benthoscope.formats.marks import Context, Mark, tags_as_labels
from benthoscope.wording import counted


def annotations_to_send(
    annotations: Iterator[list[Mark]],
    ours: Context,
    image_ids: Mapping[str, int],
    linked_ids: Container[int],
    everything: bool,
) -> tuple[dict[str, list[list[Mark]]], int]:
    """Return the annotations to send, by file name, and how many only a model has accepted.

    The other server credits the token's owner, so what no person has accepted is sent only with
    `everything`. Tags are further labels.
    """
    by_image, elsewhere, unchecked, by_models = defaultdict(list), 0, 0, 0
    for marks in annotations:
        accepted = [m for m in marks if everything or m.author_kind == AgentKind.PERSON]
        # The first mark stands for the annotation, which is a model's only if it is no person's.
        if any(mark.author_kind == AgentKind.PERSON for mark in accepted):
            accepted.sort(key=lambda mark: mark.author_kind == AgentKind.MODEL)
        if accepted or int(marks[0].group) in linked_ids:
            tags = tags_as_labels(marks)
            accepted += [m for m in tags if everything or m.author_kind == AgentKind.PERSON]
        if marks[0].filename not in image_ids:
            elsewhere += 1
        elif accepted:
            by_image[marks[0].filename].append(accepted)
            by_models += accepted[0].author_kind == AgentKind.MODEL
        else:
            unchecked += 1
    leave_out(ours, elsewhere, "on images that the server does not have")
    leave_out(ours, unchecked, "that no person has accepted here, such as imported ones")
    return by_image, by_models


def leave_out(ours: Context, count: int, which: str) -> None:
    if count:
        ours.notes.append(f"Left out {counted(count, 'annotation')} {which}")


def on_automatic_outlines(sent: Iterable[Mark]) -> Iterator[str]:
    if count := sum(mark.outline_source == OutlineSource.AUTOMATIC for mark in sent):
        yield (
            f"The server cannot show that nobody has checked {counted(count, 'automatic outline')}"
        )
