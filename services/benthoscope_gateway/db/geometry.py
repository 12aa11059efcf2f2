"""The column type that stores a Geometry."""

from typing import Any

from sqlalchemy import JSON, Dialect, TypeDecorator

from benthoscope.geometry.shapes import Geometry


class GeometryJson(TypeDecorator[Geometry]):
    """Stores a Geometry as {"shape": ..., "points": [...]}. A migration declares it as JSON."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Geometry | None, dialect: Dialect) -> dict[str, Any] | None:
        return value.to_json() if value else None

    def process_result_value(self, value: Any, dialect: Dialect) -> Geometry | None:
        return Geometry.from_json(value) if value else None
