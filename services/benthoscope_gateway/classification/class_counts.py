"""Which classes a classifier has examples enough for, and which of those it takes."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from benthoscope.labels.taxonomy import Taxonomy


def rolled_up(counts: Mapping[int, int], taxonomy: Taxonomy, least: int) -> dict[int, int | None]:
    """The class of each label: itself, the first ancestor that gathers enough examples, or None."""
    gathered, depths = Counter(counts), dict[int, int]()
    for label in counts:
        lineage = taxonomy.lineage(label)
        depths |= {each: len(lineage) - index for index, each in enumerate(lineage)}
    for label in sorted(depths, key=depths.__getitem__, reverse=True):
        if gathered[label] < least:
            for parent in taxonomy.lineage(label)[1:2]:
                gathered[parent] += gathered[label]
            gathered[label] = 0
    return {
        label: next((c for c in taxonomy.lineage(label) if gathered[c]), None) for label in counts
    }


def drawn(
    classes: Sequence[Collection[int]], per_class: int | None, most: int, seed: int
) -> list[int]:
    """Random examples, by index. Within `most`, it is the commonest classes that give some up."""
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
