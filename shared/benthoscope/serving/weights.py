"""Pretrained weights: from the model hub on first use, or from a folder for use at sea."""

from pathlib import Path

import huggingface_hub
import keras

from benthoscope.errors import ConflictError

_FILES = ("config.json", "model.safetensors")


def load_backbone(name: str, weights_dir: Path | None) -> keras.Model:
    # keras-hub takes seconds to import, which only those who need weights should pay.
    import keras_hub

    folder = hub_folder(name) if weights_dir is None else weights_dir / name
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise ConflictError(
            f"The pretrained weights are missing: put {' and '.join(missing)} "
            f"from huggingface.co/{name} into {folder}"
        )
    return keras_hub.models.Backbone.from_preset(str(folder))


def hub_folder(name: str) -> Path:
    try:
        paths = [
            # The cache comes first, so that a ship's dead link is not waited for.
            cached
            if isinstance(cached := huggingface_hub.try_to_load_from_cache(name, file), str)
            else huggingface_hub.hf_hub_download(name, file)
            for file in _FILES
        ]
    except Exception as error:
        raise ConflictError(
            f"The pretrained weights {name} are missing and could not be downloaded "
            f"({type(error).__name__}). Connect to the internet once, or set "
            f"BENTHOSCOPE_WEIGHTS_DIR to a folder that holds {name}/{_FILES[0]} and {_FILES[1]}"
        ) from error
    return Path(paths[0]).parent
