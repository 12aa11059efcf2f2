"""How large a region's animal is, learnt from the circles that people have fitted."""

import numpy as np

from benthoscope.arrays import Floats

MIN_EXAMPLES = 15
_RIDGE = 0.5
# A circle that misses by more than this, in log units, counts for less: it may hold two animals.
_OUTLIER, _REFITS = 0.15, 3
_SIDE_WEIGHT = 0.5
# A circle still shows in its patch's corners, and does not shrink to a dot.
_SHARES_OF_SIDE = (0.15, 0.7)


def fitted_radii(embeddings: Floats, sides: Floats, known_radii: Floats) -> Floats:
    """Predict radii by a robust ridge regression on each patch's embedding and side.

    The first rows are those of `known_radii`, and the result is for the rest.
    """
    known = len(known_radii)
    # The root keeps a few strong features from deciding.
    inputs = np.sqrt(np.maximum(embeddings, 0))
    inputs -= inputs[:known].mean(axis=0)
    spread = inputs[:known].std(axis=0)
    inputs /= (spread + 0.1 * spread.mean() + 1e-6) * np.sqrt(inputs.shape[1])
    log_sides = np.log(sides)
    side_input = _SIDE_WEIGHT * (log_sides - log_sides[:known].mean())
    rows = np.hstack([inputs, side_input[:, None]], dtype=np.float32)
    shares = np.log(known_radii) - log_sides[:known]
    examples = rows[:known]
    example_weights = np.ones(known)
    full_gram = examples.T @ examples + _RIDGE * np.eye(rows.shape[1])
    for _ in range(_REFITS):
        centred = shares - np.average(shares, weights=example_weights)
        # Most examples keep their full weight, so it is cheaper to take away what the others lose.
        is_outlier = example_weights < 1
        lost_roots = np.sqrt(1 - example_weights[is_outlier]).astype(np.float32)
        lost = examples[is_outlier] * lost_roots[:, None]
        targets = examples.T @ (example_weights * centred).astype(np.float32)
        weights = np.linalg.solve(full_gram - lost.T @ lost, targets).astype(np.float32)
        example_weights = _OUTLIER / np.maximum(np.abs(centred - examples @ weights), _OUTLIER)
    predicted = np.exp(np.median(shares - examples @ weights) + rows[known:] @ weights)
    # Patches have a least size, so the smallest animals fill less of theirs.
    least = min(_SHARES_OF_SIDE[0], np.exp(shares.min()))
    radii: Floats = sides[known:] * np.clip(predicted, least, _SHARES_OF_SIDE[1])
    return radii
