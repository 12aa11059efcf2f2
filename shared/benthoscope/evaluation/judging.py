"""Decides which of a model's finds are right, for any animal and for each label.

Finds claim animals one to one, the best score first, by the rule `same_animal.HIT`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.evaluation.coco import Boxes, CocoPrecision, coco_precision
from benthoscope.evaluation.curves import Outcomes
from benthoscope.evaluation.truth import BOXED, UNNAMED, Truth, circles_of
from benthoscope.geometry.circles import match_in_turns
from benthoscope.geometry.same_animal import HIT, TWO_POINTS_PX
from benthoscope.geometry.shapes import Disc, Geometry
from benthoscope.labels.taxonomy import LabelKind

# Images may have such labels, of which a test set says nothing.
_NOT_IN_A_TRUTH = LabelKind.SUBSTRATE, LabelKind.TAG


class Find(NamedTuple):
    """What a model says of one place."""

    geometry: Geometry
    circle: Disc
    scores: Mapping[str, float | None]  # by the names of labels, with "" for no label

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Find":
        return cls(Geometry.from_json(stored), Disc(*stored["circle"]), stored["scores"])

    def to_json(self) -> dict[str, Any]:
        return self.geometry.to_json() | {"circle": [*self.circle], "scores": dict(self.scores)}


class _Claims(NamedTuple):
    """The finds that are taken for a label, with an entry for each find."""

    is_made: Bools
    scores: Floats
    is_kept: Bools


class _Judged(NamedTuple):
    """Likewise. A find that is neither right nor wrong is not judged."""

    scores: Floats
    is_kept: Bools
    is_right: Bools
    is_wrong: Bools


class Judge:
    """Judges one model. A label of None stands for any animal, whatever the model calls it.

    `finds` has a list for each of the truth's scenes, or None where the model has not looked.
    A model that `only_names` was shown the true places. Without a threshold it then answers with
    its likeliest label, while all finds of any other model count.

    A label `alone` leaves the animals and the wrong finds of finer labels to those labels, so that
    a mean counts each once.
    """

    def __init__(
        self,
        truth: Truth,
        finds: Sequence[Sequence[Find] | None],
        threshold: float | None = None,
        only_names: bool = False,
    ) -> None:
        self.truth, self.only_names = truth, only_names
        self._threshold = -np.inf if threshold is None else threshold
        self._chooses_one = only_names and threshold is None
        self.finds = [find for own in finds for find in own or ()]
        self.images = np.repeat(np.arange(len(finds)), [len(own or ()) for own in finds])
        self.is_seen = np.array([own is not None for own in finds], bool)[truth.images]
        self._circles = circles_of([(find.geometry, find.circle) for find in self.finds])
        names = [name for find in self.finds for name in find.scores]
        self.label_of_name = {name: truth.label_called(name) for name in {*names}}
        # These three have an entry for each label of each find.
        self._owners = np.repeat(np.arange(len(self.finds)), [len(f.scores) for f in self.finds])
        self._labels = np.array([self.label_of_name[name] for name in names], int)
        scores = np.array([s for find in self.finds for s in find.scores.values()], float)
        self.has_scores = not np.isnan(scores).any()
        self._scores = np.nan_to_num(scores, nan=1)

    @cached_property
    def names_labels(self) -> bool:
        """Whether any of the model's labels is akin to one of the truth's."""
        related, own = self.truth.taxonomy.are_related, {*self.label_of_name.values()} - {UNNAMED}
        return any(related(a, b) for a in own for b in self.truth.labels)

    def animals(self, label: int | None, alone: bool = False) -> Bools:
        counted = self.truth.is_counted if label is None else self.truth.are(label, alone)
        return np.where(self.is_seen, counted, False)

    def says(self, label: int) -> Bools:
        """Return which finds are given this label, at the threshold."""
        return self._claims(label).is_kept

    def answer(self, find: int) -> tuple[list[str], float | None]:
        """Return the names that one find is given, and its score."""
        scores, labels = self.finds[find].scores, self.label_of_name
        if self._chooses_one:
            names = [name for name in scores if labels[name] == self.best_labels[find]]
            score = sum(scores[name] or 0 for name in names)
        else:
            names = [name for name, own in scores.items() if own is None or own >= self._threshold]
            score = self.best_scores[find]
        shown = (self.truth.taxonomy.name(labels[n]) if labels[n] else n for n in names if n)
        return [*dict.fromkeys(shown)], float(score) if self.has_scores else None

    def outcomes(self, label: int | None, alone: bool = False) -> Outcomes:
        return self._outcomes(self._judged(label, alone), self.animals(label, alone))

    @cached_property
    def strays(self) -> dict[int, Outcomes]:
        """The wrong finds of each of the model's labels that counts for none of the truth's.

        Finds without a label, or with a name that the tree lacks, are under UNNAMED.
        """
        strays, no_animals = {}, np.zeros(len(self.is_seen), bool)
        for label in self._absent_labels:
            claims = self._claims_of(label.__eq__)
            possible = self.truth.may_be(label) if label else ~no_animals
            judged = self._judge(claims, no_animals, possible, self.only_names)
            if judged.is_wrong.any():
                strays[label] = self._outcomes(judged, no_animals)
        return strays

    def in_blocks(self, subjects: Bools) -> Ints:
        """Count some of the truth's subjects in each block."""
        blocks = self.truth.block_of_image[self.truth.images[subjects]]
        return np.bincount(blocks, minlength=self.truth.block_count)

    def coco(self, label: int | None, alone: bool = False) -> CocoPrecision | None:
        """Return COCO's average precision, if both sides have boxes or outlines."""
        if self._boxes is None:
            return None
        (found, true), animals = self._boxes, self.animals(label, alone)
        scores, _, is_right, is_wrong = self._judged(label, alone)
        judged = is_right | is_wrong
        return coco_precision(
            Boxes(self.images[judged], found[judged]),
            scores[judged],
            Boxes(self.truth.images[animals], true[animals]),
        )

    def taken_from(self, find: int) -> int:
        """Return the animal that a false find would have, had no other taken it first, or -1."""
        near = np.flatnonzero((self.truth.images == self.images[find]) & self.truth.is_counted)
        (match,) = match_in_turns(self._circles[[find]], self.truth.circles[near], [HIT])
        return int(np.append(near, -1)[match])

    @cached_property
    def best_scores(self) -> Floats:
        best = np.full(len(self.finds), -np.inf)
        np.maximum.at(best, self._owners, self._scores)
        return best

    @cached_property
    def false_finds(self) -> Bools:
        """Which finds are kept and are of no animal, or of one that a better find has claimed."""
        judged = self._judged(None)
        return judged.is_wrong & judged.is_kept

    @cached_property
    def find_of_subject(self) -> Ints:
        """For each subject, the kept find that has claimed it, or -1."""
        claiming = (self._matches >= 0) & (self._claims(None).is_kept | self.only_names)
        finds = np.full(len(self.truth.subjects), -1)
        finds[self._matches[claiming]] = np.flatnonzero(claiming)
        return finds

    @cached_property
    def misnamed(self) -> Bools:
        """Which subjects were found, and were denied their label or given one that they lack."""
        is_wrong, finds = np.zeros(len(self.truth.subjects), bool), self.find_of_subject
        for label in self.truth.labels if self.names_labels else ():
            is_said = np.append(self.says(label), False)[finds]
            is_wrong |= np.where(is_said, ~self.truth.may_be(label), self.truth.are(label))
        for label in filter(None, self._absent_labels if self.names_labels else ()):
            is_said = np.append(self._claims_of(label.__eq__).is_kept, False)[finds]
            is_wrong |= is_said & ~self.truth.may_be(label)
        return is_wrong & (finds >= 0)

    @cached_property
    def best_labels(self) -> Ints:
        """Each find's likeliest label. Those that are one label at the truth's level add up."""
        pairs, pair_of = np.unique([self._owners, self._labels], axis=1, return_inverse=True)
        scores = self._combined(pair_of.ravel(), self._scores, pairs.shape[1])
        best = np.lexsort((-scores, pairs[0]))
        labels: Ints = pairs[1, best[np.searchsorted(pairs[0], np.arange(len(self.finds)))]]
        return labels

    @cached_property
    def _absent_labels(self) -> list[int]:
        truth, own = self.truth, sorted({*self.label_of_name.values()})
        absent = (label for label in own if not truth.has_animals_for(label))
        return [
            k
            for k in absent
            if not self.only_names or truth.taxonomy.kind(k) not in _NOT_IN_A_TRUTH
        ]

    def _claims(self, label: int | None) -> _Claims:
        return self._claims_of(lambda own: label is None or self.truth.falls_under(own, label))

    def _claims_of(self, is_wanted: Callable[[int], bool]) -> _Claims:
        under = [*filter(is_wanted, {*self.label_of_name.values()})]
        chosen, count = np.isin(self._labels, under), len(self.finds)
        is_made = np.bincount(self._owners[chosen], minlength=count) > 0
        scores = self._combined(self._owners[chosen], self._scores[chosen], count)
        if self._chooses_one:
            return _Claims(is_made, scores, np.isin(self.best_labels, under))
        return _Claims(is_made, scores, is_made & (scores >= self._threshold))

    def _combined(self, groups: Ints, scores: Floats, count: int) -> Floats:
        if self._chooses_one:
            return np.bincount(groups, scores, count)
        best = np.full(count, -np.inf)
        np.maximum.at(best, groups, scores)
        return best

    def _outcomes(self, finds: _Judged, animals: Bools) -> Outcomes:
        judged = finds.is_right | finds.is_wrong
        return Outcomes(
            self.truth.block_of_image[self.images[judged]],
            finds.scores[judged],
            finds.is_right[judged],
            finds.is_kept[judged],
            self.in_blocks(animals),
        )

    def _judged(self, label: int | None, alone: bool = False) -> _Judged:
        truth, claims = self.truth, self._claims(label)
        if label is None:
            return self._judge(claims, truth.is_counted, np.ones(len(self.is_seen), bool), True)
        # What a classifier says of one animal must not be taken for a find of its neighbour.
        judged = self._judge(claims, truth.are(label, alone), truth.may_be(label), self.only_names)
        if not alone:
            return judged
        finer, under = truth.finer_than(label), truth.falls_under
        own = self._claims_of(lambda k: under(k, label) and not any(under(k, f) for f in finer))
        return _Judged(
            np.where(judged.is_right, judged.scores, own.scores),
            np.where(judged.is_right, judged.is_kept, own.is_kept),
            judged.is_right,
            judged.is_wrong & own.is_made,
        )

    def _judge(self, claims: _Claims, animals: Bools, possible: Bools, is_fixed: bool) -> _Judged:
        """A claim is right on one of the `animals`, and not wrong on another `possible` one."""
        matches = self._matches if is_fixed else self._match(claims, possible)
        is_right, is_excused = (np.append(each, False)[matches] for each in (animals, possible))
        is_judged = matches >= 0 if self.only_names else self._is_in_searched_part
        is_wrong = claims.is_made & is_judged & ~is_excused
        return _Judged(claims.scores, claims.is_kept, claims.is_made & is_right, is_wrong)

    @cached_property
    def _matches(self) -> Ints:
        return self._match(self._claims(None), np.ones(len(self.is_seen), bool))

    def _match(self, claims: _Claims, on_offer: Bools) -> Ints:
        """Return the subject that each find claims, or -1."""
        made, offered = np.flatnonzero(claims.is_made), np.flatnonzero(on_offer)
        made = made[np.argsort(-claims.scores[made], kind="stable")]
        found, true = self._circles[made], self.truth.circles[offered]
        # One pass matches all images, once they lie in a row and too far apart to interfere.
        widest = np.nanmax(abs(np.vstack([found, true])), initial=TWO_POINTS_PX)
        found[:, 0] += self.images[made] * np.ceil(4 * widest)
        true[:, 0] += self.truth.images[offered] * np.ceil(4 * widest)
        matches = np.full(len(self.finds), -1)
        # A doubtful place may lie on a counted animal, and must not take that one's find.
        is_counted = self.truth.is_counted[offered]
        claimed = match_in_turns(found, true, [HIT], on_offer=is_counted)
        claimed = match_in_turns(found, true, [HIT], claimed, ~is_counted)
        matches[made] = np.append(offered, -1)[claimed]
        return matches

    @cached_property
    def _is_in_searched_part(self) -> Bools:
        starts = np.searchsorted(self.images, np.arange(1, len(self.truth.scenes)))
        parts = zip(self.truth.scenes, np.split(self._circles, starts), strict=True)
        covered = [scene.covers(circles) for scene, circles in parts if len(circles)]
        return np.concatenate([np.zeros(0, bool), *covered])

    @cached_property
    def _boxes(self) -> tuple[Floats, Floats] | None:
        is_boxed = any(find.geometry.shape in BOXED for find in self.finds)
        if self.only_names or not (self.has_scores and is_boxed and self.truth.has_boxes):
            return None
        found = [find.geometry.box for find in self.finds]
        return np.array(found), np.array([each.geometry.box for each in self.truth.subjects])
