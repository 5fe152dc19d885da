"""Puts the routes together, and turns errors into replies."""

import time
from collections.abc import Callable
from http import HTTPStatus

import redis
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from starlette.exceptions import HTTPException

from stance_services.results.snapshot import NotFound, Results
from stance_services.web import api, login, pages
from stance_services.web.guard import Guard
from stance_services.web.rendering import STATIC, render
from stream_stance.errors import StanceError
from stream_stance.metrics import StoreCollector
from stream_stance.store import Store


def make_app(store: Store, token: str | None = None, clock: Callable[[], float] = time.time) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.results, app.state.token = Results(store, clock), token
    stored = CollectorRegistry()
    stored.register(StoreCollector(store))

    @app.get("/healthz")
    def healthz() -> Response:
        store.redis.ping()
        return PlainTextResponse("ok\n")

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(REGISTRY) + generate_latest(stored), media_type=CONTENT_TYPE_LATEST)

    for module in (pages, api, login):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (StanceError, redis.RedisError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token, clock=clock)
    return app


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case redis.RedisError():
            status, message = 503, "The store cannot be reached, or refuses. Try again shortly."
        case RequestValidationError():
            status, message = 400, "; ".join(f"{one['loc'][-1]}: {one['msg']}" for one in error.errors())
        case HTTPException():
            status, message = error.status_code, f"{error.detail}."
        case _:
            status, message = 404 if isinstance(error, NotFound) else 400, str(error)
    if "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/"):
        return HTMLResponse(render("error.html", title=HTTPStatus(status).phrase, message=message), status)
    return JSONResponse({"error": message}, status)
