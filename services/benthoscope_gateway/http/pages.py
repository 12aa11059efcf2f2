"""The browser app's files, which the package build compiles from web/."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_BUILT = Path(__file__).parents[1] / "static"
_HEADERS = {
    # Nothing loads from another host, and no other site can frame the app.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src blob:; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def add_pages(app: FastAPI) -> None:
    # Windows takes these from its registry, where other programs often make scripts plain text.
    # A browser then refuses to run them.
    for suffix, kind in {
        ".js": "text/javascript",
        ".css": "text/css",
        ".svg": "image/svg+xml",
    }.items():
        mimetypes.add_type(kind, suffix)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_BUILT / "index.html", headers=_HEADERS)

    app.mount("/assets", StaticFiles(directory=_BUILT / "assets"))
