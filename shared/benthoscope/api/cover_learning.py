"""What the classifier of sample points sees."""

from pydantic import Field

from benthoscope.api.fields import Record, Request

MAX_PLACES = 200


class ImagePlace(Request):
    x: float
    y: float


class Places(Request):
    places: list[ImagePlace] = Field(min_length=1, max_length=MAX_PLACES)


class PlaceEmbeddings(Record):
    embedder: str = Field(description="Embeddings compare only if this name is the same.")
    vectors: list[list[float]] = Field(description="One for each place, in their order.")
