"""A classifier of sample points as a file. It is linear, so it needs no graph of its own."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from benthoscope.cover.classifier import PointClassifier
from benthoscope.models.classifier_folder import MAX_CLASSES, OF_POINTS, Report
from benthoscope.models.detector_folder import parsed
from benthoscope.models.embedders import Embedder

_Weight = Annotated[float, Field(ge=-1e9, le=1e9)]


class PointClassifierFile(BaseModel):
    format: Literal[1] = 1
    embedder: Literal[Embedder.POINTS] = Embedder.POINTS
    labels: list[Annotated[str, Field(min_length=1)]] = Field(min_length=2, max_length=MAX_CLASSES)
    level: str | None
    report: Report | None = Field(description="Null if all points lie on one image.")
    notes: list[str]
    biases: list[_Weight] = Field(description="One for each label.")
    weights: list[list[_Weight]] = Field(description="For each label, one for each dimension.")

    @model_validator(mode="after")
    def _weights_fit(self) -> Self:
        lengths = [len(row) for row in self.weights]
        expected = [self.embedder.spec.dimensions] * len(self.labels)
        if lengths != expected or len(self.biases) != len(self.labels):
            raise ValueError("the weights do not fit the labels and the embedder")
        return self

    @property
    def classifier(self) -> PointClassifier:
        return PointClassifier(np.array(self.weights).T, np.array(self.biases))


def parse(data: bytes) -> PointClassifierFile:
    return parsed(PointClassifierFile, OF_POINTS, data)
