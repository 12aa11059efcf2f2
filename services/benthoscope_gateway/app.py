"""The HTTP application. Run as a module, it prints its OpenAPI document."""

import json
from importlib.metadata import version

from fastapi import FastAPI
from starlette.types import Lifespan

from benthoscope_gateway.http.errors import handle_errors
from benthoscope_gateway.http.features import Features
from benthoscope_gateway.http.guard import Guard
from benthoscope_gateway.http.observer import Observer
from benthoscope_gateway.http.pages import add_pages

# A request loads these in order until it finds its route, so those of the first page come first.
_ROUTES = [
    "accounts.sign_in_routes",
    "accounts.routes",
    "tasks.routes",
    "labels.routes",
    "volumes.routes",
    "models.routes",
    "volumes.image_routes",
    "overview.routes",
    "annotations.routes",
    "annotations.duplicate_routes",
    "annotations.describing.tag_routes",
    "taxonomy.routes",
    "taxonomy.catalogue_routes",
    "frames.routes",
    "frames.scale.camera_routes",
    "tracks.routes",
    "video.player_routes",
    "outlines.routes",
    "jobs.routes",
    "review.routes",
    "bulk.routes",
    "classification.routes",
    "triage.routes",
    "ecology.routes",
    "cover.points.routes",
    "cover.results.routes",
    "cover.learning.routes",
    "substrate.routes",
    "navigation.routes",
    "comparison.routes",
    "maps.routes",
    "removal.routes",
    "reports.routes",
    "exchange.routes",
    "leaderboard.board_routes",
    "sync.routes",
    "leaderboard.test_set_routes",
    "archives.routes",
]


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
    features = app.state.features = Features(app, (f"{__package__}.{m}:router" for m in _ROUTES))

    @app.get("/healthz", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    add_pages(app)
    app.add_middleware(features.middleware)
    app.add_middleware(Guard)
    app.add_middleware(Observer)
    handle_errors(app)
    return app


if __name__ == "__main__":
    whole = create_app()
    whole.state.features.add_all()
    print(json.dumps(whole.openapi()))
