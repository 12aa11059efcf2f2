"""Merged and kept-apart annotations. Identical circles that are stored already count once."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from benthoscope.geometry import duplicates

revision = "0012"
down_revision = "0011"

_AT_ONCE = 500

_regions = sa.table(
    "regions",
    *map(sa.column, ("id", "image_id", "x", "y", "r", "shape", "status")),
    *(sa.column(name, sa.Boolean()) for name in ("refined", "on_annotation")),
    *(sa.column(name, sa.JSON()) for name in ("points", "outline")),
)
_labels = sa.table("region_labels", *map(sa.column, ("id", "region_id", "label_id")))
_Row = sa.Row[*tuple[Any, ...]]


def upgrade() -> None:
    merges = _create(
        "merges",
        "into_id",
        sa.Column("agent_id", sa.Integer()),
        *(sa.Column(name, sa.Double(), nullable=False) for name in "xyr"),
        sa.UniqueConstraint("region_id", name=op.f("uq_merges_region_id")),
    )
    _create(
        "kept_apart",
        "other_id",
        sa.Column("agent_id", sa.Integer(), nullable=False),
        sa.UniqueConstraint("region_id", "other_id", name=op.f("uq_kept_apart_region_id_other_id")),
    )
    connection = op.get_bind()
    labels = connection.execute(sa.text("SELECT id, parent_id FROM labels"))
    parents = {label.id: label.parent_id for label in labels}
    annotated = sa.select(_regions.c.image_id).where(_regions.c.status == "accepted").distinct()
    image_ids = connection.scalars(annotated).all()
    for start in range(0, len(image_ids), _AT_ONCE):
        on_images = _regions.c.image_id.in_(image_ids[start : start + _AT_ONCE])
        rows = connection.execute(sa.select(_regions).where(on_images).order_by(_regions.c.id))
        _correct(rows.all(), merges, parents)
    _correct_audits()


def _create(table: str, other: str, *items: sa.schema.SchemaItem) -> sa.Table:
    references = {"region_id": "regions", other: "regions", "agent_id": "agents"}
    created = op.create_table(
        table,
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("id", "region_id", other)),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        *items,
        *(
            sa.ForeignKeyConstraint(
                [name],
                [f"{target}.id"],
                name=op.f(f"fk_{table}_{name}"),
                ondelete="CASCADE" if target == "regions" else None,
            )
            for name, target in references.items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
    )
    op.create_index(op.f(f"ix_{table}_{other}"), table, [other])
    return created


def _correct(rows: Sequence[_Row], merges: sa.Table, parents: dict[int, int | None]) -> None:
    """Merge the identical annotations of some images, and mark the regions on annotations."""
    accepted = [row for row in rows if row.status == "accepted"]
    identical = [
        (a, b)
        for a, b in duplicates.pairs_among(duplicates.IDENTICAL, _places(accepted))
        if duplicates.same_outline(_drawn(accepted[a]), _drawn(accepted[b]), accepted[a].r)
    ]
    for first, *copies in duplicates.groups_of(identical):
        for copy in copies:
            _merge(accepted[copy], accepted[first].id, merges, parents)
    others = [row for row in rows if row.status != "accepted"]
    pairs = duplicates.pairs_between(duplicates.SAME_ANIMAL, _places(others), _places(accepted))
    ids = [others[index].id for index in set(pairs[:, 0].tolist())]
    for start in range(0, len(ids), _AT_ONCE):
        regions = _regions.update().where(_regions.c.id.in_(ids[start : start + _AT_ONCE]))
        op.execute(regions.values(on_annotation=True))


def _places(rows: Sequence[_Row]) -> duplicates.Places:
    return duplicates.Places.of(
        (row.image_id, row.x, row.y, row.r, row.shape == "point" and not row.refined)
        for row in rows
    )


def _drawn(row: _Row) -> Any:
    return row.outline if row.shape != "circle" and [row.x, row.y, row.r] == row.points else None


def _merge(row: _Row, keeper_id: int, merges: sa.Table, parents: dict[int, int | None]) -> None:
    connection = op.get_bind()
    circle = {"x": row.x, "y": row.y, "r": row.r}
    merge = {"region_id": row.id, "into_id": keeper_id, "created_at": datetime.now(UTC)}
    connection.execute(merges.insert().values(**merge, **circle))
    merged = _regions.update().where(_regions.c.id == row.id)
    connection.execute(merged.values(status="merged", on_annotation=True))
    connection.execute(
        sa.text(
            """
            INSERT INTO lengths (region_id, agent_id, line)
            SELECT :keeper, agent_id, line FROM lengths WHERE region_id = :merged
                AND NOT EXISTS (SELECT 1 FROM lengths WHERE region_id = :keeper)
            """
        ),
        {"keeper": keeper_id, "merged": row.id},
    )

    given = sa.select(_labels.c.label_id).order_by(_labels.c.id)
    sides = [
        connection.scalars(given.where(_labels.c.region_id == key)).all()
        for key in (keeper_id, row.id)
    ]
    # A finer label on one side replaces a coarser one on the other.
    replaced = {
        coarser
        for side in sides
        for label in side
        for coarser in _ancestors(label, parents)
        if coarser not in side
    }
    connection.execute(_labels.delete().where(_labels.c.region_id == keeper_id))
    for label in dict.fromkeys([*sides[0], *sides[1]]):
        if label not in replaced:
            connection.execute(_labels.insert().values(region_id=keeper_id, label_id=label))


def _ancestors(label: int, parents: dict[int, int | None]) -> list[int]:
    ancestors: list[int] = []
    while (parent := parents.get(label)) and parent not in ancestors:
        ancestors.append(label := parent)
    return ancestors


def _correct_audits() -> None:
    """An audit has its own copy of the annotations."""
    names = "found", "marks"
    units = sa.table("audit_units", sa.column("id"), *(sa.column(n, sa.JSON()) for n in names))
    connection, last_id = op.get_bind(), 0
    first = sa.select(units).order_by(units.c.id).limit(_AT_ONCE)
    while rows := connection.execute(first.where(units.c.id > last_id)).all():
        for last_id, *lists in rows:
            distinct = [*map(duplicates.without_identical, lists)]
            if distinct != lists:
                values = dict(zip(names, distinct, strict=True))
                connection.execute(units.update().where(units.c.id == last_id).values(values))
