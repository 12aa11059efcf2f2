"""The HTTP application. Run as a module, it prints its OpenAPI document."""

import json
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from starlette.types import Lifespan

from benthoscope.api.fields import PREFIX, ErrorReply
from benthoscope_gateway.accounts.routes import router as accounts
from benthoscope_gateway.accounts.sign_in_routes import router as sign_in
from benthoscope_gateway.annotations.duplicate_routes import router as duplicates
from benthoscope_gateway.annotations.routes import router as annotations
from benthoscope_gateway.archives.routes import router as archives
from benthoscope_gateway.classification.routes import router as classification
from benthoscope_gateway.ecology.routes import router as ecology
from benthoscope_gateway.exchange.routes import router as exchange
from benthoscope_gateway.frames.routes import router as frames
from benthoscope_gateway.http.errors import handle_errors
from benthoscope_gateway.http.guard import Guard
from benthoscope_gateway.http.observer import Observer
from benthoscope_gateway.http.pages import add_pages
from benthoscope_gateway.jobs.routes import router as jobs
from benthoscope_gateway.labels.routes import router as labels
from benthoscope_gateway.models.routes import router as models
from benthoscope_gateway.reports.routes import router as reports
from benthoscope_gateway.review.routes import router as review
from benthoscope_gateway.sync.routes import router as sync
from benthoscope_gateway.tasks.routes import router as tasks
from benthoscope_gateway.taxonomy.routes import router as taxonomy
from benthoscope_gateway.triage.routes import router as triage
from benthoscope_gateway.video.routes import router as video
from benthoscope_gateway.volumes.image_routes import router as images
from benthoscope_gateway.volumes.routes import router as volumes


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
    for router in (
        sign_in,
        accounts,
        tasks,
        labels,
        volumes,
        images,
        annotations,
        duplicates,
        taxonomy,
        frames,
        models,
        video,
        jobs,
        review,
        classification,
        triage,
        ecology,
        reports,
        exchange,
        sync,
        archives,
    ):
        api.include_router(router)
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
