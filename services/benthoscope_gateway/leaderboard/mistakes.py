"""What an entry has missed, has found where there is nothing, or has named wrongly."""

import base64
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.geometry import Geometry
from benthoscope.api.leaderboard import EarlierFind, EntryKind, Mistake, MistakeKind, MistakePage
from benthoscope.api.review import Square
from benthoscope.errors import UnreadableImageError
from benthoscope.evaluation.judging import Judge
from benthoscope.geometry.shapes import Shape
from benthoscope.images.patches import patch_side
from benthoscope.storage import ObjectStore
from benthoscope_gateway.annotations.patches import patch_of_square
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import require_label
from benthoscope_gateway.leaderboard.judges import Judges, images_for
from benthoscope_gateway.leaderboard.truth import ImageTruth

# A point does not say how large its animal is.
_AROUND_A_POINT_PX = 160.0


class _Slip(NamedTuple):
    subject: int  # its place in the judge's truth, or -1
    find: int  # its place in the judge's finds, or -1


def mistake_page(
    judges: Judges,
    entry: t.Entry,
    kind: MistakeKind,
    label_id: int | None,
    paging: Paging,
) -> MistakePage:
    """Return mistakes at the entry's threshold, without pictures. The surest come first.

    With a label, they are those whose animal has it, or which the entry calls so.
    """
    judge, images = judges.judge_of(entry), images_for(entry.kind, judges.images)
    slips = _slips(judge)
    if label_id:
        label = judge.truth.at_level(require_label(judges.taxonomy, label_id))
        slips = {each: _with_label(judge, own, label) for each, own in slips.items()}
    start = paging.after[0] if paging.after else 0
    numbered = [*enumerate(slips[kind][start : start + paging.limit + 1], start + 1)]
    shown, cursor = paging.cut(numbered, lambda pair: (pair[0], 0.0))
    is_of_images = entry.kind == EntryKind.IMAGE_CLASSIFIER
    return MistakePage(
        items=[_shown(judge, images, kind, slip, is_of_images) for _, slip in shown],
        next_cursor=cursor,
        counts={each: len(own) for each, own in slips.items()},
    )


def add_pictures(session: Session, store: ObjectStore, mistakes: list[Mistake]) -> None:
    for mistake in sorted(mistakes, key=lambda each: each.image_id):  # to decode each image once
        try:
            jpeg = patch_of_square(
                store, session.get_one(t.Image, mistake.image_id), mistake.square
            )
        except UnreadableImageError:
            continue
        mistake.jpeg = base64.b64encode(jpeg).decode()


def _slips(judge: Judge) -> dict[MistakeKind, list[_Slip]]:
    finds = judge.find_of_subject
    asked = judge.animals(None) & (judge.truth.are_judged_by_name() | (not judge.only_names))
    missed = np.flatnonzero(asked & (finds < 0))
    false, misnamed = np.flatnonzero(judge.false_finds), np.flatnonzero(judge.misnamed)
    false = false[np.argsort(-judge.best_scores[false], kind="stable")]
    misnamed = misnamed[np.argsort(-judge.best_scores[finds[misnamed]], kind="stable")]
    return {
        MistakeKind.MISSED: [_Slip(each, -1) for each in missed.tolist()],
        MistakeKind.FALSE: [_Slip(-1, each) for each in false.tolist()],
        MistakeKind.MISNAMED: [_Slip(each, int(finds[each])) for each in misnamed.tolist()],
    }


def _with_label(judge: Judge, slips: list[_Slip], label: int) -> list[_Slip]:
    has_it, says_it = np.append(judge.truth.are(label), False), np.append(judge.says(label), False)
    return [slip for slip in slips if has_it[slip.subject] or says_it[slip.find]]


def _shown(
    judge: Judge, images: list[ImageTruth], kind: MistakeKind, slip: _Slip, is_of_images: bool
) -> Mistake:
    truth, taken_by = judge.truth, None
    if kind == MistakeKind.FALSE and (subject := judge.taken_from(slip.find)) >= 0:
        slip, first = _Slip(subject, slip.find), int(judge.find_of_subject[subject])
        shape = Geometry.of(judge.finds[first].geometry)
        taken_by = EarlierFind(geometry=shape, score=judge.answer(first)[1])
    animal = truth.subjects[slip.subject].geometry if slip.subject >= 0 else None
    find = judge.finds[slip.find] if slip.find >= 0 else None
    image = images[truth.images[slip.subject] if animal else judge.images[slip.find]]
    shapes = [*filter(None, (animal, find and find.geometry))]
    if taken_by:
        shapes.reverse()  # It is the find's place that is asked for.
    (x, y, _), radius = shapes[0].circle, max(shape.circle.r for shape in shapes)
    if is_of_images:
        side = 2 * radius
    elif all(shape.shape == Shape.POINT for shape in shapes):
        side = _AROUND_A_POINT_PX
    else:
        side = patch_side(min(radius, max(image.width, image.height)))
    true_names = sorted(map(truth.taxonomy.name, truth.labels_of(slip.subject))) if animal else []
    said, score = judge.answer(slip.find) if find else ([], None)
    return Mistake(
        kind=kind,
        image_id=image.image_id,
        filename=image.filename,
        animal=Geometry.of(animal) if animal and not is_of_images else None,
        true_label=", ".join(true_names) or None,
        find=Geometry.of(find.geometry) if find and not judge.only_names else None,
        said_label=", ".join(said) or None,
        score=score,
        taken_by=taken_by,
        square=Square(x=x, y=y, side=side),
        jpeg=None,
    )
