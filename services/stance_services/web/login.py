"""Signing in to a server that has a token."""

import re
from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from stance_services.web.guard import COOKIE, SESSION_SECONDS, same_secret, session
from stance_services.web.rendering import render

router = APIRouter(include_in_schema=False)

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/login")
def ask(request: Request, next: str = "/") -> Response:
    if not request.app.state.token:
        return RedirectResponse("/", 303)
    return HTMLResponse(render("login.html", next=next, refused=False))


@router.post("/login")
async def sign_in(request: Request) -> Response:
    form = {name: values[0] for name, values in parse_qs((await request.body()).decode("latin-1")).items()}
    token, wanted = request.app.state.token, form.get("next", "/")
    if not token or not same_secret(form.get("token", "").strip(), token):
        return HTMLResponse(render("login.html", next=wanted, refused=True), 401)
    response = RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)
    response.set_cookie(
        COOKIE,
        session(token, int(request.app.state.results.clock()) + SESSION_SECONDS),
        max_age=SESSION_SECONDS,
        httponly=True,
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


@router.post("/logout")
def sign_out() -> Response:
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response
