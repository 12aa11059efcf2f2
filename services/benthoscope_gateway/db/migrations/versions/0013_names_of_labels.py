"""Which labels' names start with ancestors, and which AphiaIDs came with a merge"""

from collections import Counter
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_SEPARATOR = " > "
_LABELS = sa.table(
    "labels",
    *map(sa.column, ("id", "tree_id", "parent_id", "synonym_of_id")),
    *map(sa.column, ("name", "short_name", "rank", "source_id")),
    sa.column("former_lineages", sa.JSON()),
    sa.column("lent", sa.JSON()),
)


def upgrade() -> None:
    labels = {row.id: row for row in op.get_bind().execute(sa.select(_LABELS))}
    valid = [label for label in labels.values() if not label.synonym_of_id]
    namesakes = Counter((label.tree_id, _parts(label)[-1]) for label in valid)
    lineages = {label.id: _lineage(label, labels) for label in valid}
    alike = Counter((label.tree_id, *lineages[label.id]) for label in valid)
    for label in valid:
        parts, lineage = _parts(label), lineages[label.id]
        if len(parts) == 1 or not label.parent_id:
            continue
        # 0.4.0 cut every such name down to its last part. That was right only where it had put
        # ancestors in front of a name itself, to tell "Plantae > Ophiura" from another Ophiura.
        ends_a_lineage = any(
            each[-len(parts) :] == parts for each in (lineage, *label.former_lineages)
        )
        is_a_measure = any(character.isdigit() for character in parts[-1].split()[0])
        if ends_a_lineage and namesakes[label.tree_id, parts[-1]] > 1 and not is_a_measure:
            _set(label, short_name=label.name.split(_SEPARATOR)[-1])
        elif alike[label.tree_id, *lineage] == 1:
            # The files that 0.4.0 wrote with the shortened name still mean this label.
            _set(label, former_lineages=[*label.former_lineages, lineage])

    # 0.4.0 copied the AphiaID and rank in a merge, and kept no record of that.
    for label in labels.values():
        into = labels.get(label.synonym_of_id)
        if into and label.source_id and label.source_id == into.source_id:
            is_same_rank = label.rank and label.rank == into.rank
            _set(label, lent=["source_id", "rank"] if is_same_rank else ["source_id"])


def _parts(label: sa.Row[Any]) -> list[str]:
    return [" ".join(part.casefold().split()) for part in label.name.split(_SEPARATOR)]


def _lineage(label: sa.Row[Any], labels: dict[int, sa.Row[Any]]) -> list[str]:
    """As 0.4.0 worked it out."""
    while label.synonym_of_id:
        label = labels[label.synonym_of_id]
    if not label.parent_id:
        return [_SEPARATOR.join(_parts(label))]
    return [*_lineage(labels[label.parent_id], labels), _parts(label)[-1]]


def _set(label: sa.Row[Any], **values: object) -> None:
    op.execute(sa.update(_LABELS).where(_LABELS.c.id == label.id).values(values))
