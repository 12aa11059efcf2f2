"""What a queue and its progress need to know of each region, as a few compact arrays."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.labels.taxonomy import Taxonomy


class Fact(IntEnum):
    """The facts about a region, as seen from one agent's queue. Each is one bit."""

    # The region is in the round, and the agent, an import or a triage has answered it.
    ANSWERED = 1 << 0
    ACCEPTED = 1 << 1
    REJECTED = 1 << 2
    # The agent has answered it as one of this round's, since the round last gained images. Only
    # such answers tell what is left to find.
    ANSWERED_LATELY = 1 << 3
    # It is in the round and needs no answer, because its animal is annotated.
    WITHHELD = 1 << 4
    # It is answered or withheld, and counts towards the queue's length, as it lies in no zone.
    DONE = 1 << 5
    # It is an annotation of the volume, in the round or not.
    ANNOTATION = 1 << 6
    # It is an annotation that nobody had accepted before the round began.
    NEW_ANNOTATION = 1 << 7
    # It is an annotation that the round found, and whose circle somebody has fitted.
    FITTED = 1 << 8
    # The agent has at some time judged it, or accepted it, within this job.
    JUDGED_IN_JOB = 1 << 9
    ACCEPTED_IN_JOB = 1 << 10
    # The rest hold only in a continuous review, in which everybody's looks count alike.
    # The round offers it, as a candidate or as a proposal that its detector has passed over.
    QUEUED = 1 << 11
    # Its first look came after the round began, and ended in an accept.
    TRIED = 1 << 12
    HIT_AT_FIRST = 1 << 13
    # The only look at it or at its track ended in a reject that may have been a slip.
    REJECTED_ONCE = 1 << 14
    # It has had a second look since the round began.
    RETRIED = 1 << 15
    # The search before this round's went through its image, and found it too.
    SEARCHED_BEFORE = 1 << 16
    FOUND_BEFORE = 1 << 17
    # So did Stage I.
    IN_STAGE_I = 1 << 18
    PROPOSED = 1 << 19
    # This holds in any review: its answer was given on another sighting of its track.
    INHERITED = 1 << 20


# The queue does not offer a region that has one of these facts.
CLOSED = Fact.ANSWERED | Fact.WITHHELD


class Entry(NamedTuple):
    region_id: int
    facts: int
    position: int  # sorts the regions by when they were answered
    last_verdict_id: int
    label_ids: Sequence[int]  # of an annotation
    score: float = 0
    predicted_id: int = 0


@dataclass(frozen=True)
class Summary:
    """Parallel arrays in the order of `positions`. A region without any fact is left out."""

    region_ids: Ints
    facts: Ints
    positions: Ints
    last_verdict_ids: Ints
    # What the round's model says of each, or 0.
    scores: Floats
    predicted_ids: Ints
    # Not parallel to the others: a row of region id and label id for each label of an annotation.
    # An annotation without a label has one row, with the label 0.
    labels: Ints

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        entries = sorted((each for each in entries if each.facts), key=lambda each: each.position)
        labels = [
            (entry.region_id, label_id)
            for entry in entries
            if entry.facts & Fact.ANNOTATION
            for label_id in entry.label_ids or [0]
        ]
        return cls(
            np.array([entry.region_id for entry in entries], np.int64),
            np.array([entry.facts for entry in entries], np.int32),
            np.array([entry.position for entry in entries], np.int64),
            np.array([entry.last_verdict_id for entry in entries], np.int64),
            np.array([entry.score for entry in entries], float),
            np.array([entry.predicted_id for entry in entries], np.int64),
            np.array(labels, np.int64).reshape(-1, 2),
        )

    def has(self, facts: int) -> Bools:
        """Return which regions have at least one of the facts."""
        return np.asarray((self.facts & int(facts)) != 0)

    def count(self, facts: int) -> int:
        return int(np.count_nonzero(self.has(facts)))

    def is_example(self) -> Bools:
        """Return which regions the ranking learns from.

        A reject on an annotated animal shows an animal all the same, so it teaches nothing. An
        inherited answer only repeats another.
        """
        return self.has(Fact.ACCEPTED | Fact.REJECTED) & ~self.has(Fact.WITHHELD | Fact.INHERITED)

    def is_due_again(self) -> Bools:
        """Return which candidates of a continuous review may still get a second look."""
        return self.has(Fact.REJECTED_ONCE) & ~self.has(Fact.WITHHELD) & (self.scores > 0)

    def annotations_by_label(self, taxonomy: Taxonomy) -> Counter[int]:
        """Count each label's annotations. Those without a label come under 0."""
        label_ids, counts = np.unique(self.labels[:, 1], return_counts=True)
        by_label: Counter[int] = Counter()
        for label_id, count in zip(label_ids.tolist(), counts.tolist(), strict=True):
            # A label may have become another's synonym since the summary noted it.
            by_label[label_id and taxonomy.valid(label_id)] += count
        return by_label

    def latest_fitted(self, count: int) -> list[int]:
        """Return the ids of the fitted annotations that were judged last."""
        fitted = np.flatnonzero(self.has(Fact.FITTED))
        latest = fitted[np.argsort(self.last_verdict_ids[fitted], kind="stable")[-count:]]
        return [*self.region_ids[latest].tolist()]

    def only(self, region_ids: Ints) -> "Summary":
        """Return a copy with what it says about these regions alone."""
        others = self.region_ids[~np.isin(self.region_ids, region_ids)]
        return self.replacing(others.tolist(), Summary.of([]))

    def replacing(self, region_ids: Collection[int], fresh: "Summary") -> "Summary":
        """Return a copy that has `fresh` in place of what it said about these regions."""
        outdated = np.fromiter(region_ids, np.int64)
        is_kept = ~np.isin(self.region_ids, outdated)
        positions = np.concatenate([self.positions[is_kept], fresh.positions])
        order = np.argsort(positions, kind="stable")

        def merged(own: Ints, other: Ints) -> Ints:
            return np.concatenate([own[is_kept], other])[order]

        kept_labels = self.labels.compress(~np.isin(self.labels[:, 0], outdated), axis=0)
        return Summary(
            merged(self.region_ids, fresh.region_ids),
            merged(self.facts, fresh.facts),
            positions[order],
            merged(self.last_verdict_ids, fresh.last_verdict_ids),
            merged(self.scores, fresh.scores),
            merged(self.predicted_ids, fresh.predicted_ids),
            np.concatenate([kept_labels, fresh.labels]),
        )
