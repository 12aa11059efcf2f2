"""A classifier's folder: an embedder, and a head from its embeddings to probabilities."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from benthoscope.models.detector_folder import GRAPH, Origin, parsed
from benthoscope.models.embedders import Embedder

MANIFEST = "classifier.json"
OF_POINTS = "point-classifier.json"  # the only file of a classifier of sample points
# Stored classifiers have these names for the embedder's folder, and in the head's signature.
EMBEDDER_FOLDER = "describer"
HEAD_EMBEDDINGS, HEAD_PROBABILITIES, HEAD_OUTLIER_SCORES = "features", "chances", "strangeness"
FILES = (f"{EMBEDDER_FOLDER}/{GRAPH}", GRAPH, MANIFEST)  # in the order of writing
MAX_CLASSES = 500
UNTESTED = (
    "The examples come from too few places to test the classifier on animals that it has not seen, "
    "so it has no figures. Label examples in other parts of the survey"
)
# In that case, release 0.4.0 stored figures with this note.
_FLATTERED = "All examples are from one scene of a video, so the figures are too good"


_Share = Annotated[float, Field(ge=0, le=1)]
_Count = Annotated[int, Field(ge=0, le=10**9)]


class Report(BaseModel):
    """How well the classifier did in cross-validation. The lists are parallel to its labels.

    Each example was classified while its image, and those that overlap it, were kept from training.
    """

    top_1: _Share
    top_3: _Share
    mean_recall: _Share
    calibration_error: _Share = Field(description="The mean gap between confidence and accuracy.")
    examples: list[_Count]
    recall: list[_Share]
    confusion: list[tuple[_Count, _Count, _Count]] = Field(
        description="True class, predicted class and count, where the count is not 0."
    )


class ClassifierManifest(BaseModel):
    format: Literal[1] = 1
    # The stored and public name of `embedder`.
    describer: Literal[Embedder.REGIONS, Embedder.REGIONS_AS_PUBLISHED, Embedder.IMAGES]
    labels: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        min_length=2, max_length=MAX_CLASSES
    )
    level: str | None
    is_multiple: bool = Field(description="Whether each label has a probability of its own.")
    report: Report | None = Field(description="Null if too little could be held out. See `notes`.")
    notes: list[str] = Field(description="Such as the classes that were rolled up or left out.")
    provenance: Origin

    @property
    def embedder(self) -> Embedder:
        return self.describer

    @model_validator(mode="after")
    def _report_fits(self) -> Self:
        if _FLATTERED in self.notes:
            self.report = None
            self.notes = [UNTESTED if note == _FLATTERED else note for note in self.notes]
        count, report = len(self.labels), self.report
        if report is None:
            return self
        beyond = any(max(cell[:2]) >= count for cell in report.confusion)
        if beyond or {len(report.examples), len(report.recall)} != {count}:
            raise ValueError("the report does not fit the labels")
        return self


def parse_manifest(data: bytes) -> ClassifierManifest:
    return parsed(ClassifierManifest, MANIFEST, data)
