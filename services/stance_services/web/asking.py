"""What pages and API share: the period asked for, and answers kept while the store stands still."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request, Response

from stance_services.results.period import Period, choose_period
from stance_services.results.snapshot import Snapshot

_ANSWERS_KEPT = 64


@dataclass(frozen=True)
class Choice:
    last: str
    since: str
    until: str
    word: str

    def period(self, snapshot: Snapshot) -> Period:
        return choose_period(snapshot, self.last, self.since, self.until, self.word)


async def _choice(
    last: Annotated[
        str, Query(description="A length such as 24h or 7d, counted back from the end of the data; or all.")
    ] = "",
    since: Annotated[str, Query(description="A date or an RFC 3339 time.")] = "",
    until: Annotated[str, Query(description="A date, which is included, or an RFC 3339 time.")] = "",
    word: Annotated[str, Query(description="Only quotes of posts with this word, phrase or hashtag.")] = "",
) -> Choice:
    return Choice(last, since, until, word)


Chosen = Annotated[Choice, Depends(_choice)]


def look(request: Request) -> Snapshot:
    snapshot: Snapshot = request.app.state.results.now()
    return snapshot


def answer(request: Request, media_type: str, make: Callable[[Snapshot], bytes]) -> Response:
    """`make` runs once for each address and state of the store. A client that has the answer gets a 304."""
    snapshot = look(request)
    headers, address = (
        {"ETag": f'"{snapshot.stamp}"'},
        f"{request.scope['path']} {request.scope['query_string']}",
    )
    if request.headers.get("if-none-match", "").removeprefix("W/") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    if (body := snapshot.answers.get(address)) is None:
        body = make(snapshot)
        if len(snapshot.answers) >= _ANSWERS_KEPT:
            snapshot.answers.clear()
        snapshot.answers[address] = body
    return Response(body, media_type=media_type, headers=headers)


def download(name: str, response: Response) -> Response:
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return response
