"""Chooses a region's main label, which is the one that models are trained on."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.labels.taxonomy import LabelKind, Taxonomy
from benthoscope_gateway.db import tables as t

# A label of unknown kind may well be an animal, as in ["mud", "crab"].
_KINDS = [
    LabelKind.ORGANISM,
    LabelKind.TRACE,
    None,
    LabelKind.SUBSTRATE,
    LabelKind.ARTEFACT,
    LabelKind.TAG,
]


def labels_of_regions(session: Session, volume_ids: Collection[int]) -> dict[int, set[int]]:
    """Return the labels of the annotations on usable images, by region id."""
    rows = select(t.Region.id, t.RegionLabel.label_id).join_from(t.RegionLabel, t.Region)
    rows = rows.join(t.Image).where(t.Image.volume_id.in_(volume_ids), ~t.Image.unusable)
    labels = defaultdict(set)
    for region_id, label_id in session.execute(rows.where(t.Region.status == Status.ACCEPTED)):
        labels[region_id].add(label_id)
    return labels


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
