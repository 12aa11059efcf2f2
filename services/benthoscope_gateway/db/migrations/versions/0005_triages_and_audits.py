"""Triages, audits, lengths, and the scale and overlap of images"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_TIME, _WORD = sa.DateTime(timezone=True), sa.String(32)


def upgrade() -> None:
    _add_triages()
    _add_ecology()


def _add_triages() -> None:
    op.add_column("verdicts", sa.Column("confidence", sa.Double()))
    _create(
        "triages",
        {"volume_id": "volumes", "job_id?": "jobs"},
        {
            "created_at": _TIME,
            "subject": _WORD,
            "policy": _WORD,
            "label_ids": sa.JSON(),
            "item_count": sa.Integer(),
            "lease_s": sa.Double(),
            "interval_s": sa.Double(),
            "closed_at?": _TIME,
            "finished_at?": _TIME,
        },
        indexes=[["volume_id"]],
        sqlite_autoincrement=True,
    )
    _create(
        "triage_items",
        {
            "triage_id": "triages",
            "image_id": "images",
            "region_id?": "regions",
            "ruled_by_id?": "agents",
        },
        {
            "known?": sa.Integer(),
            "state?": _WORD,
            "choice?": sa.Integer(),
            "confidence?": sa.Double(),
        },
        indexes=[["triage_id", "known"], ["image_id"], ["region_id"]],
        sqlite_autoincrement=True,
    )
    _create(
        "seats",
        {"triage_id": "triages", "agent_id": "agents"},
        {"manner": _WORD, "seen_at?": _TIME},
        indexes=[["triage_id"]],
    )
    pair = {"item_id": "triage_items", "seat_id": "seats"}
    _create("triage_leases", pair, {}, indexes=[["seat_id"]], unique=[*pair])
    _create(
        "triage_answers",
        {"triage_id": "triages"} | pair,
        {"choice?": sa.Integer(), "seconds": sa.Double()},
        indexes=[["triage_id", "id"], ["seat_id"]],
        unique=[*pair],
    )


def _add_ecology() -> None:
    op.add_column("volumes", sa.Column("optics", sa.JSON()))
    for column in (
        sa.Column("measured_after", sa.Text()),
        sa.Column("spots", sa.JSON()),
        sa.Column("found_dots", sa.JSON()),
        sa.Column("drawn_dots", sa.JSON()),
    ):
        op.add_column("images", column)
    pair = {"image_id": "images", "earlier_id": "images"}
    _create("overlaps", pair, {"motion": sa.JSON()}, indexes=[["earlier_id"]], unique=[*pair])
    drawn = {"region_id": "regions", "agent_id": "agents"}
    _create("lengths", drawn, {"line": sa.JSON()}, indexes=[], unique=["region_id"])
    _create(
        "audits",
        {"volume_id": "volumes"},
        {"created_at": _TIME, "seed": sa.Integer(), "size": sa.Integer(), "is_tiled": sa.Boolean()},
        indexes=[["volume_id"]],
        sqlite_autoincrement=True,
    )
    _create(
        "audit_units",
        {"audit_id": "audits", "image_id": "images", "done_by_id?": "agents"},
        dict.fromkeys(["tile", "found", "likely", "marks"], sa.JSON()) | {"revision": sa.Integer()},
        indexes=[["audit_id"], ["image_id"]],
        sqlite_autoincrement=True,
    )


def _create(
    table: str,
    references: dict[str, str],
    types: dict[str, Any],
    indexes: list[list[str]],
    unique: list[str] | None = None,
    **options: Any,
) -> None:
    """A column whose name ends in a question mark may be null."""
    parts: list[Any] = [
        sa.Column(name.rstrip("?"), kind, nullable=name.endswith("?"))
        for name, kind in (dict.fromkeys(["id", *references], sa.Integer()) | types).items()
    ]
    for name, target in references.items():
        parts.append(
            sa.ForeignKeyConstraint(
                [name.rstrip("?")],
                [f"{target}.id"],
                name=op.f(f"fk_{table}_{name.rstrip('?')}"),
                ondelete=None if target == "agents" else "CASCADE",
            )
        )
    if unique:
        parts.append(sa.UniqueConstraint(*unique, name=op.f(f"uq_{table}_{'_'.join(unique)}")))
    op.create_table(
        table, *parts, sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")), **options
    )
    for columns in indexes:
        op.create_index(op.f(f"ix_{table}_{'_'.join(columns)}"), table, columns)
