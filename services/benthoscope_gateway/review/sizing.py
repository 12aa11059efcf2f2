"""How large a region's animal is, learnt from the circles that people have fitted."""

import numpy as np

from benthoscope.arrays import Floats

MIN_EXAMPLES = 20
_RIDGE = 0.5
# A circle that misses by more than this, in log units, counts for less: it may hold two animals.
_OUTLIER, _REFITS = 0.15, 3
_SIDE_WEIGHT = 0.5
# A circle still shows in its patch's corners, and does not shrink to a dot.
_SHARES_OF_SIDE = (0.15, 0.7)


def fitted_radii(embeddings: Floats, sides: Floats, known_radii: Floats) -> Floats:
    """Robust ridge regression on a patch's looks and side.

    The first rows are those of `known_radii`, and the result is for the rest.
    """
    known = len(known_radii)
    # The root keeps a few strong features from deciding.
    looks = np.sqrt(np.maximum(embeddings, 0))
    looks -= looks[:known].mean(axis=0)
    spread = looks[:known].std(axis=0)
    looks /= (spread + 0.1 * spread.mean() + 1e-6) * np.sqrt(looks.shape[1])
    log_sides = np.log(sides)
    rows = np.column_stack([looks, _SIDE_WEIGHT * (log_sides - log_sides[:known].mean())])
    shares = np.log(known_radii) - log_sides[:known]
    examples = rows[:known]
    trust = np.ones(known)
    for _ in range(_REFITS):
        trusted, centred = examples.T * trust, shares - np.average(shares, weights=trust)
        gram = trusted @ examples + _RIDGE * np.eye(rows.shape[1])
        weights = np.linalg.solve(gram, trusted @ centred)
        trust = _OUTLIER / np.maximum(np.abs(centred - examples @ weights), _OUTLIER)
    predicted = np.exp(np.median(shares - examples @ weights) + rows[known:] @ weights)
    # Patches have a least size, so the smallest animals fill less of theirs.
    least = min(_SHARES_OF_SIDE[0], np.exp(shares.min()))
    radii: Floats = sides[known:] * np.clip(predicted, least, _SHARES_OF_SIDE[1])
    return radii
