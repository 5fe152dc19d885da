"""The CSV that twarc-csv makes of X API v2 posts.

No column holds a quoted post's text. It is found by id among the posts and reposts in the input.
"""

from collections.abc import Collection

import msgspec

from stream_stance.events import Event
from stream_stance.formats import x_posts
from stream_stance.formats.cells import IdCells
from stream_stance.formats.table import Row, Table
from stream_stance.formats.x_posts import Status
from stream_stance.times import DateOrder, parse_time

_NEEDED = ("id", "author_id", "text")


def recognises(columns: Collection[str]) -> bool:
    return set(_NEEDED) <= set(columns) and any(
        column.startswith(("referenced_tweets.", "referenced_posts.")) for column in columns
    )


class TwarcRows:
    def __init__(self, table: Table, ids: IdCells, order: DateOrder) -> None:
        table.require_single(_NEEDED)
        self._table, self._ids, self._order = table, ids, order

    def __call__(self, row: Row) -> list[Event]:
        text, time = row["text"].replace("\\n", "\n"), row.get("created_at", "").strip()
        history = row.get("edit_history_tweet_ids") or row.get("edit_history_post_ids")
        own = Status(
            self._id(row, "id"),
            self._id(row, "author_id"),
            row.get("author.username") or None,
            time and parse_time(time, self._order).isoformat(),
            text,
            msgspec.json.decode(history, type=list[str | int]) if history else None,
        )
        if original := self._referenced(row, "retweeted"):
            original.text = text  # twarc-csv puts the original's text in a repost's row
            return [*x_posts.claims([original]), x_posts.repost(own, original)]
        if quoted := self._referenced(row, "quoted"):
            return [x_posts.quote(own, quoted, [row.get("entities.urls", "")])]
        return [x_posts.post(own)]

    def _referenced(self, row: Row, kind: str) -> Status | None:
        id = self._id(row, f"referenced_tweets.{kind}.id") or self._id(row, f"referenced_posts.{kind}.id")
        return (
            Status(id, self._id(row, f"{kind}_user_id"), row.get(f"{kind}_username") or None) if id else None
        )

    def _id(self, row: Row, column: str) -> str:
        return self._ids.read(row.get(column, ""), column, self._table.line)
