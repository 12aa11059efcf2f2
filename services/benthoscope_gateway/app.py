from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Security
from fastapi.security import HTTPBearer

from benthoscope.api.fields import PREFIX, ErrorReply
from benthoscope_gateway.routes import jobs, project, review, volumes
from benthoscope_gateway.routes.guard import Guard
from benthoscope_gateway.routes.problems import handle_errors


def create_app(token: str) -> FastAPI:
    """The routes. They need `backends`, `runner` and `owner` in the app's state."""
    app = FastAPI(
        title="Benthoscope",
        version=version("benthoscope"),
        # The interactive pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    api = APIRouter(
        prefix=PREFIX,
        dependencies=[Security(HTTPBearer(auto_error=False))],  # documents what the guard enforces
        responses={status: {"model": ErrorReply} for status in ("4XX", "5XX")},
    )
    for module in (volumes, jobs, review, project):
        api.include_router(module.router)
    app.include_router(api)

    @app.get("/healthz", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    app.add_middleware(Guard, token=token)
    handle_errors(app)
    return app
