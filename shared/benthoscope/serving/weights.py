"""Pretrained networks."""

from pathlib import Path

import keras

from benthoscope.models.pretrained import weights_folder


def load_backbone(name: str, weights_dir: Path | None, **config: object) -> keras.Model:
    # keras-hub takes seconds to import, which only those who need weights should pay.
    import keras_hub

    return keras_hub.models.Backbone.from_preset(str(weights_folder(name, weights_dir)), **config)
