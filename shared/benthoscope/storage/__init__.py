"""Objects by key, in a folder or in an S3 bucket."""

from benthoscope.settings import Settings
from benthoscope.storage.base import ObjectStore
from benthoscope.storage.folder import FolderStore
from benthoscope.storage.s3 import S3Store

__all__ = ["ObjectStore", "open_store"]


def open_store(settings: Settings) -> ObjectStore:
    return S3Store(settings) if settings.s3_endpoint else FolderStore(settings.data_dir / "objects")
