from typing import Literal

from alembic import context

from benthoscope_gateway.db.base import UtcDateTime
from benthoscope_gateway.db.tables import Project


def _render(kind: str, item: object, _: object) -> str | Literal[False]:
    """Migrations name plain types only, so that they outlive changes to our own."""
    return "sa.DateTime(timezone=True)" if isinstance(item, UtcDateTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Project.metadata,
    render_item=_render,
)
with context.begin_transaction():
    context.run_migrations()
