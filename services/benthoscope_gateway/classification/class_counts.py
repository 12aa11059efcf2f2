"""Which classes a classifier has examples enough for, and which of those it takes."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from benthoscope.labels.taxonomy import Taxonomy


def rolled_up(counts: Mapping[int, int], taxonomy: Taxonomy, least: int) -> dict[int, int | None]:
    """Return each label's class: itself, its first ancestor with enough examples, or None."""
    gathered = Counter(counts)
    depths: dict[int, int] = {}
    for label in counts:
        lineage = taxonomy.lineage(label)
        depths |= {each: len(lineage) - index for index, each in enumerate(lineage)}
    for label in sorted(depths, key=depths.__getitem__, reverse=True):
        if gathered[label] < least:
            if ancestors := taxonomy.lineage(label)[1:]:
                gathered[ancestors[0]] += gathered[label]
            gathered[label] = 0
    return {
        label: next((c for c in taxonomy.lineage(label) if gathered[c]), None) for label in counts
    }


def draw_examples(
    classes: Sequence[Collection[int]], per_class: int | None, most: int, seed: int
) -> list[int]:
    """Return the indices of random examples. To stay within `most`, common classes get fewer."""
    by_class = defaultdict(list)
    for index, own in enumerate(classes):
        for label in own:
            by_class[label].append(index)
    rng, chosen = random.Random(seed), set[int]()
    for done, indices in enumerate(sorted(by_class.values(), key=len)):
        share = (most - len(chosen)) // (len(by_class) - done)
        # Each class draws its own, or a common one would never be seen without the rare ones.
        fresh = [index for index in indices if index not in chosen]
        chosen.update(rng.sample(fresh, min(share, per_class or share, len(fresh))))
    return sorted(chosen)
