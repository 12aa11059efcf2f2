"""Pretrained weights: from the model hub on first use, or fetched ahead for use at sea."""

import shutil
from pathlib import Path

import huggingface_hub

from benthoscope.errors import ConflictError

_FILES = ("config.json", "model.safetensors")


def weights_folder(name: str, weights_dir: Path | None) -> Path:
    folder = hub_folder(name) if weights_dir is None else weights_dir / name
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise ConflictError(
            f"The pretrained weights are missing: put {' and '.join(missing)} "
            f"from huggingface.co/{name} into {folder}, or run `benthoscope weights fetch`"
        )
    return folder


def fetch(name: str, weights_dir: Path | None) -> Path:
    """Download the weights into the folder from which they will be read, and return that."""
    for file in _FILES:
        if weights_dir and not (target := weights_dir / name / file).is_file():
            source, partial = hub_folder(name) / file, target.with_suffix(".partial")
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copyfile(source, partial)).replace(target)
    return weights_folder(name, weights_dir)


def hub_folder(name: str) -> Path:
    try:
        paths = [_cached_or_downloaded(name, file) for file in _FILES]
    except Exception as error:
        raise ConflictError(
            f"The pretrained weights {name} are missing and could not be downloaded "
            f"({type(error).__name__}). Run `benthoscope weights fetch` while online, or set "
            f"BENTHOSCOPE_WEIGHTS_DIR to a folder that holds {name}/{_FILES[0]} and {_FILES[1]}"
        ) from error
    return Path(paths[0]).parent


def _cached_or_downloaded(name: str, file: str) -> str:
    # The cache comes first, so that a ship's dead link is not waited for.
    cached = huggingface_hub.try_to_load_from_cache(name, file)
    return cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, file)
