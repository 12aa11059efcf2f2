"""Tiny SavedModels."""

import numpy as np
import tensorflow as tf

from benthoscope.models.detector_folder import GRAPH
from benthoscope.rpc.security import Security
from benthoscope.serving.saved_model import export

SECURITY = Security("a-service-token")
X = {"x": np.float32([1, 2])}


def store_multipliers(store):
    for factor in (2, 3):
        graph = export(lambda x, k=factor: {"y": x * k, "a": -x}, [tf.TensorSpec([None], name="x")])
        store.put(f"times-{factor}/{GRAPH}", graph)
