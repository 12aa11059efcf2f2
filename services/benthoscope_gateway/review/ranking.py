"""Which regions to show next, learnt from the answers so far."""

import numpy as np

from benthoscope.arrays import Bools, Floats, Ints
from benthoscope_gateway.review.page_spacing import Spacing

# Unusual regions are sought among this many of the best scored, since the rest are mostly noise.
_UNUSUAL_AMONG = 1000
_MAX_EXAMPLES = 3000
_RIDGE = 3.0
_SCORE_WEIGHT, _SIZE_WEIGHT = 0.3, 0.2
_CUES = 3
_TREND_ANSWERS, _MIN_TREND_ANSWERS = 300, 50


def features(embeddings: Floats, scores: Floats, sizes: Floats) -> Floats:
    """A row for each region: its score, its size, a constant, and its looks."""
    cues = np.column_stack(
        [
            _SCORE_WEIGHT * _standard(np.log(scores + 1e-3)),
            _SIZE_WEIGHT * _standard(np.log(sizes)),
            np.ones(len(scores)),
        ]
    )
    looks = _standard(embeddings) / np.sqrt(max(embeddings.shape[1], 1))
    return np.hstack([cues, looks], dtype=np.float32)


def promise(rows: Floats, answered: Ints, accepted: Bools) -> Floats:
    """Ridge regression of accept against reject, which starts from the order of the scores."""
    examples, targets = rows[answered[-_MAX_EXAMPLES:]], 2.0 * accepted[-_MAX_EXAMPLES:] - 1
    weights = np.zeros(rows.shape[1], np.float32)
    weights[0] = 1
    gram = examples.T @ examples + _RIDGE * np.eye(len(weights))
    weights += np.linalg.solve(gram, examples.T @ (targets - examples @ weights).astype(np.float32))
    promising: Floats = rows @ weights
    return promising


def compose_page(
    rows: Floats,
    promising: Floats,
    seen: Ints,
    size: int,
    unusual_share: float,
    spacing: Spacing | None = None,
) -> tuple[Ints, Ints]:
    """The most promising unseen rows, and those least like any seen. `rows` come best score first.

    Without the second kind, a common animal would bury a rare one that looks different.
    """
    spacing = spacing or Spacing.far_apart(len(rows))
    unseen = np.setdiff1d(np.arange(len(rows)), seen)
    has_looks = rows.shape[1] > _CUES
    unusual_count = round(size * unusual_share) if has_looks and len(unseen) > size else 0
    ranked = unseen[np.argsort(-promising[unseen], kind="stable")].tolist()
    best, unusual = spacing.pick(ranked, size - unusual_count), unseen[:0]
    others = unseen[~spacing.is_crowded[unseen]][:_UNUSUAL_AMONG]
    if count := min(unusual_count, len(others)):
        known = np.concatenate([seen[-_MAX_EXAMPLES:], best])
        farthest = others[_farthest(rows[others, _CUES:], rows[known, _CUES:], count)]
        unusual = spacing.pick(farthest.tolist(), count)
    # Neighbours share a page only when there is nothing else to fill it with.
    for crowded_too in (False, True):
        more = spacing.pick(ranked, size - len(best) - len(unusual), crowded_too)
        best = np.concatenate([best, more])
    return best, unusual


def _farthest(points: Floats, known: Floats, count: int) -> Ints:
    """Each in turn is the point farthest from the known ones and from those already chosen."""
    norms = np.square(points).sum(axis=1)

    def gap_to(others: Floats) -> Floats:
        gaps: Floats = (np.square(others).sum(axis=1) - 2 * points @ others.T).min(axis=1) + norms
        return gaps

    gaps, chosen = gap_to(known) if len(known) else norms, []
    for _ in range(count):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, gap_to(points[chosen[-1:]]))
        gaps[chosen[-1]] = -np.inf
    return np.array(chosen, np.intp)


def expected_hits(hits: Bools, ahead: int) -> int | None:
    """Among the next answers, if the hit rate falls on as it has. None while too few tell."""
    window = min(len(hits) // 2, _TREND_ANSWERS)
    if window < _MIN_TREND_ANSWERS:
        return None
    before, lately = hits[-2 * window : -window].mean(), hits[-window:].mean()
    fall = min(lately / before, 1) if before else 1
    return round(float((lately * fall ** ((np.arange(ahead) + window / 2) / window)).sum()))


def similarity(embeddings: Floats, example: Floats) -> Floats:
    """The cosine between each embedding and the example."""
    lengths = np.linalg.norm(embeddings, axis=1) * np.linalg.norm(example)
    cosines: Floats = (embeddings * example).sum(axis=1) / np.maximum(lengths, 1e-9)
    return cosines


def _standard(values: Floats) -> Floats:
    if not values.size:
        return values
    spread = values.std(axis=0)
    standard: Floats = (values - values.mean(axis=0)) / (spread + 0.01 * spread.mean() + 1e-6)
    return standard
