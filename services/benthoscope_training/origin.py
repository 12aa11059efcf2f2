"""What a model's manifest says about where it came from."""

from datetime import UTC, datetime
from importlib.metadata import version

import tensorflow as tf

from benthoscope.models.detector_folder import Origin
from benthoscope.v1.training_pb2 import Examples, TrainingSet


def origin_of(samples: TrainingSet | Examples, weights: str, images: int, seed: int) -> Origin:
    return Origin(
        benthoscope_version=version("benthoscope"),
        tensorflow_version=tf.__version__,
        created_at=datetime.now(UTC),
        pretrained_weights=weights,
        volume=samples.volume_name,
        authors=list(samples.authors),
        images=images,
        seed=seed,
    )
