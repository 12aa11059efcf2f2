"""Geometry to and from the message in which the services exchange it."""

from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.v1 import common_pb2


def to_message(geometry: Geometry) -> common_pb2.Geometry:
    return common_pb2.Geometry(shape=str(geometry.shape), points=geometry.points)


def from_message(message: common_pb2.Geometry) -> Geometry:
    return Geometry(Shape(message.shape), tuple(message.points))
