"""Which regions to show next, learnt from the answers so far."""

from collections.abc import Sequence

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.models.cues import Cue
from benthoscope_gateway.review.page_spacing import Spacing

# Unusual regions are sought among this many of the best scored, since the rest are mostly noise.
_UNUSUAL_AMONG = 1000
# Only so many of the latest answers are learnt from.
MAX_EXAMPLES = 3000
_KNOWN_AT_ONCE, _POINTS_AT_ONCE = 256, 64
_RIDGE = 3.0
_SCORE_WEIGHT, _SIZE_WEIGHT, _CUE_WEIGHT = 0.3, 0.2, 0.5
_BEFORE_EMBEDDING = 3 + len(Cue)  # columns
# Each cue has this share of a page, until she has seen so many of its regions.
_CUE_SHARE, _CUE_TRIAL = 0.1, 10
_TREND_ANSWERS, _MIN_TREND_ANSWERS = 300, 50


def cue_flags(cues: Sequence[Cue | None]) -> Bools:
    """Return a row for each region, in which the column of its cue is set, if it has a cue."""
    flags: Bools = np.array(cues, object)[:, None] == np.array([*Cue], object)
    return flags


def features(embeddings: Floats, scores: Floats, sizes: Floats, cues: Bools) -> Floats:
    """Return a row for each region: its score, its size, a constant, its cue and its embedding."""
    leading = np.column_stack(
        [
            _SCORE_WEIGHT * _standardised(np.log(scores + 1e-3)),
            _SIZE_WEIGHT * _standardised(np.log(sizes)),
            np.ones(len(scores)),
            _CUE_WEIGHT * cues,
        ]
    )
    scaled = _standardised(embeddings) / max(embeddings.shape[1], 1) ** 0.5
    return np.hstack([leading, scaled], dtype=np.float32)


def priorities(
    rows: Floats, answered: Ints, accepted: Bools, importance: Floats | None = None
) -> Floats:
    """Return a value for each row that is the higher, the likelier it is to be accepted.

    This is a ridge regression of accept against reject, which starts from the order of the scores.
    `answered` indexes the rows, oldest answer first, and the other two are parallel to it.
    """
    examples, targets = rows[answered[-MAX_EXAMPLES:]], 2.0 * accepted[-MAX_EXAMPLES:] - 1
    if importance is not None:
        roots = np.sqrt(importance[-MAX_EXAMPLES:], dtype=np.float32)
        examples, targets = examples * roots[:, None], targets * roots
    weights = np.zeros(rows.shape[1], np.float32)
    weights[0] = 1
    gram = examples.T @ examples + _RIDGE * np.eye(len(weights))
    weights += np.linalg.solve(gram, examples.T @ (targets - examples @ weights).astype(np.float32))
    return np.asarray(rows @ weights)


def likeness(rows: Floats, answered: Ints, accepted: Bools) -> Floats:
    """Return how each row looks, by its size and embedding: -1 as a reject, and 1 as an accept.

    An answered row gets the value that the regression would give it without its own answer.
    """
    looks = np.delete(rows, [0, *range(3, _BEFORE_EMBEDDING)], axis=1)
    answered, targets = answered[-MAX_EXAMPLES:], np.float32(2) * accepted[-MAX_EXAMPLES:] - 1
    examples = looks[answered]
    inverse = np.linalg.inv(examples.T @ examples + _RIDGE * np.eye(looks.shape[1], dtype="f4"))
    values: Floats = looks @ (inverse @ (examples.T @ targets))
    leverages = np.einsum("ij,ij->i", examples @ inverse, examples)
    values[answered] = targets - (targets - values[answered]) / (1 - leverages)
    return values


def compose_page(
    rows: Floats,
    priority: Floats,
    seen: Ints,
    size: int,
    unusual_share: float,
    spacing: Spacing | None = None,
    cues: Bools | None = None,
) -> tuple[Ints, Ints]:
    """Return the unseen rows of the highest priority, and those least like any seen one.

    Without the second kind, a common animal would bury a rare one that looks different. `rows`
    come best score first. On the first pages, the best rows of each of the `cues` are sure of a
    place, so that her answers can tell which cues find her animals.
    """
    spacing = spacing or Spacing.far_apart(len(rows))
    unseen = np.delete(np.arange(len(rows)), seen)
    has_embeddings = rows.shape[1] > _BEFORE_EMBEDDING
    unusual_count = round(size * unusual_share) if has_embeddings and len(unseen) > size else 0
    by_priority = unseen[np.argsort(-priority[unseen], kind="stable")]
    ranked, best, unusual = by_priority.tolist(), unseen[:0], unseen[:0]
    for has_cue in [] if cues is None else cues.T:
        owed = min(int(_CUE_SHARE * size), _CUE_TRIAL - int(has_cue[seen].sum()))
        count = min(owed, size - unusual_count - len(best))
        best = np.concatenate([best, spacing.pick(by_priority[has_cue[by_priority]], count)])
    best = np.concatenate([best, spacing.pick(ranked, size - unusual_count - len(best))])
    best = best[np.argsort(-priority[best], kind="stable")]
    others = unseen[~spacing.is_crowded[unseen]][:_UNUSUAL_AMONG]
    if count := min(unusual_count, len(others)):
        known = np.concatenate([seen[-MAX_EXAMPLES:], best])
        looks = rows[:, _BEFORE_EMBEDDING:]
        # There are spares, since a chosen row may have to wait for its neighbour.
        chosen = others[farthest(looks[others], looks[known], min(2 * count, len(others)))]
        unusual = spacing.pick(chosen.tolist(), count)
    # Neighbours share a page only when there is nothing else to fill it with.
    for crowded_too in (False, True):
        more = spacing.pick(ranked, size - len(best) - len(unusual), crowded_too)
        best = np.concatenate([best, more])
    return best, unusual


def farthest(points: Floats, known: Floats, count: int) -> Ints:
    """Choose points one by one, each the farthest from the known ones and from those chosen.

    A point's distance to some of the known ones is an upper bound. Only the points that lead by
    their bounds are compared with further known ones, so the cost hardly grows with their number.
    """
    blocks = [
        known[start : start + _KNOWN_AT_ONCE] for start in range(0, len(known), _KNOWN_AT_ONCE)
    ]
    point_norms, block_norms = _squared_norms(points), [_squared_norms(each) for each in blocks]
    # Squared distances. Without known points, the first choice is the farthest from the mean.
    gaps = np.full(len(points), np.inf) if blocks else point_norms
    blocks_compared = np.zeros(len(points), np.intp)
    chosen: list[int] = []
    while len(chosen) < count:
        leader = int(gaps.argmax())
        block = blocks_compared[leader]
        if block == len(blocks):
            chosen.append(leader)
            gaps = np.minimum(
                gaps, point_norms + point_norms[leader] - 2 * (points @ points[leader])
            )
            gaps[leader] = -np.inf
            continue
        peers = np.flatnonzero(blocks_compared == block)
        leading = peers[np.argsort(-gaps[peers], kind="stable")[:_POINTS_AT_ONCE]]
        nearest = (block_norms[block] - 2 * (points[leading] @ blocks[block].T)).min(axis=1)
        gaps[leading] = np.minimum(gaps[leading], point_norms[leading] + nearest)
        blocks_compared[leading] += 1
    return np.array(chosen, np.intp)


def _squared_norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def expected_hits(hits: Bools, ahead: int) -> int | None:
    """Return how many of the next answers will be accepts, if the hit rate falls on as it has.

    Return None while there are too few answers to tell, and when the latest ones break the trend,
    as they do when the queue has come upon another kind of animal.
    """
    window = min(len(hits) // 2, _TREND_ANSWERS)
    if window < max(ahead, _MIN_TREND_ANSWERS):
        return None
    before, lately = hits[-2 * window : -window].mean(), hits[-window:].mean()
    if hits[-_MIN_TREND_ANSWERS:].mean() > lately + 2 * (lately / _MIN_TREND_ANSWERS) ** 0.5:
        return None
    fall = min(lately / before, 1) if before else 1
    return round(float((lately * fall ** ((np.arange(ahead) + window / 2) / window)).sum()))


def similarity(embeddings: Floats, example: Floats) -> Floats:
    """Return the cosine between each embedding and the example."""
    lengths = np.linalg.norm(embeddings, axis=1) * np.linalg.norm(example)
    cosines: Floats = (embeddings * example).sum(axis=1) / np.maximum(lengths, 1e-9)
    return cosines


def _standardised(values: Floats) -> Floats:
    if not values.size:
        return values
    spread = values.std(axis=0)
    standard: Floats = (values - values.mean(axis=0)) / (spread + 0.01 * spread.mean() + 1e-6)
    return standard
