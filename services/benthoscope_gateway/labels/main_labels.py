"""Chooses a region's main label, which is the one that models are trained on."""

from collections import Counter
from collections.abc import Collection, Iterable

from benthoscope.labels.taxonomy import LabelKind, Taxonomy

# A label of unknown kind may well be an animal, as in ["mud", "crab"].
_KINDS = [
    LabelKind.ORGANISM,
    LabelKind.TRACE,
    None,
    LabelKind.SUBSTRATE,
    LabelKind.ARTEFACT,
    LabelKind.TAG,
]


class MainLabelChooser:
    """Chooses Asterias from ["juvenile", "Asterias"], in whichever order they were given."""

    def __init__(self, taxonomy: Taxonomy, labelled: Iterable[Collection[int]]) -> None:
        """`labelled` has the labels of each annotation. It shows how each label is used."""
        self._taxonomy = taxonomy
        self._alone, self._uses, self._partners = Counter[int](), Counter[int](), Counter[int]()
        pairs = set()
        for labels, count in Counter(map(frozenset, labelled)).items():
            for label in labels:
                self._uses[label] += count
                if len(labels) == 1:
                    self._alone[label] += count
                pairs |= {(label, other) for other in labels if other != label}
        self._partners.update(label for label, _ in pairs)

    def of(self, labels: Collection[int]) -> int:
        """Return the main label among one region's labels."""
        covers = self._taxonomy.covers
        finest = [a for a in labels if not any(covers(a, b) and not covers(b, a) for b in labels)]
        return min(finest, key=self._rank)

    def _rank(self, label: int) -> tuple[int, bool, float, int, str]:
        """Return a sort key by which the label that most likely names an organism comes first."""
        taxonomy = self._taxonomy
        lineage = [taxonomy.nodes[each] for each in taxonomy.lineage(label)]
        return (
            _KINDS.index(taxonomy.kind(label)),
            not any(node.rank or node.aphia_id for node in lineage),
            # A word such as "juvenile" seldom stands alone, and goes with many animals.
            -self._alone[label] / max(self._uses[label], 1),
            self._partners[label],
            # Capitals come first, as scientific names have them.
            taxonomy.name(label),
        )
