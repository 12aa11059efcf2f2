"""The HTTP application. Run as a module, it prints its OpenAPI document."""

import json
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from starlette.types import Lifespan

from benthoscope.api.fields import PREFIX, ErrorReply
from benthoscope_gateway.routes import (
    duplicates,
    ecology,
    exchange,
    frames,
    images,
    jobs,
    labels,
    naming,
    people,
    project,
    regions,
    report,
    review,
    signin,
    triage,
    volumes,
)
from benthoscope_gateway.routes.guard import Guard
from benthoscope_gateway.routes.observer import Observer
from benthoscope_gateway.routes.pages import add_pages
from benthoscope_gateway.routes.problems import handle_errors


def create_app(lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    """The routes. They need `backends`, `runner`, `owner` and `token` in the app's state."""
    app = FastAPI(
        title="Benthoscope",
        version=version("benthoscope"),
        lifespan=lifespan,
        # The interactive pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    api = APIRouter(
        prefix=PREFIX,
        responses={status: {"model": ErrorReply} for status in ("4XX", "5XX")},
    )
    for module in (
        signin,
        people,
        volumes,
        images,
        jobs,
        regions,
        review,
        duplicates,
        labels,
        naming,
        triage,
        frames,
        ecology,
        report,
        project,
        exchange,
    ):
        api.include_router(module.router)
    app.include_router(api)

    @app.get("/healthz", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    add_pages(app)
    app.add_middleware(Guard)
    app.add_middleware(Observer)
    handle_errors(app)
    return app


if __name__ == "__main__":
    print(json.dumps(create_app().openapi()))
