"""On PYTHONPATH, this makes a service abort on an image that ends in "crashes SERVICE"."""

import os
import sys

from PIL import Image

_open = Image.open


def _open_or_abort(file, *arguments, **options):
    if hasattr(file, "getvalue") and file.getvalue().endswith(f"crashes {sys.argv[-1]}".encode()):
        os.kill(os.getpid(), 11)
    return _open(file, *arguments, **options)


Image.open = _open_or_abort
