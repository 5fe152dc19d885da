"""Our events as CSV, in both directions, and any other CSV whose columns are mapped to their fields."""

import csv
import difflib
import io
import re
from collections.abc import Collection, Iterable, Mapping

import msgspec

from stream_stance.errors import StanceError
from stream_stance.events import UNKNOWN, Event
from stream_stance.formats.cells import IdCells, guard_text, read_text
from stream_stance.formats.native import FIELDS, IDS, TYPES, event_from
from stream_stance.formats.table import Row, Table, column_name
from stream_stance.times import DateOrder

HEADER = "\ufeff" + ",".join(FIELDS) + "\r\n"  # without the mark, Excel does not read UTF-8

# Many exports have one set of columns for what is reposted, and another for what is quoted.
_BY_KIND = [f"{kind}_{part}" for kind in ("repost", "quote") for part in ("id", "author", "handle")]
_MAPPABLE = (*FIELDS, *_BY_KIND)
_ID_FIELDS = {*IDS, "repost_id", "repost_author", "quote_id", "quote_author"}
_OTHER_TYPE_NAMES = {
    **dict.fromkeys(("retweet", "retweeted", "rt", "reposted", "share"), "repost"),
    **dict.fromkeys(("quoted", "quote_tweet", "quote_post", "qt"), "quote"),
    **dict.fromkeys(("tweet", "original", "reply", "replied_to"), "post"),
}
_NO_VALUE = ("NA", "NaN", "nan", "NULL", "null", "None", "N/A", "#N/A", "\\N")


def parse_mapping(entries: Iterable[str]) -> dict[str, str]:
    """Field to column, from entries such as `id=tweet_id`, several to an entry if commas part them."""
    mapping = {}
    for pair in filter(None, re.split(r"[,\s]+(?=[\w-]+\s*=)", " ".join(entries).strip(" ,"))):
        field, _, column = map(column_name, pair.partition("="))
        if not column:
            raise StanceError(f"Setting 'columns': {pair!r} is not FIELD=COLUMN, such as id=tweet_id.")
        if field not in _MAPPABLE:
            near = difflib.get_close_matches(field, _MAPPABLE, n=1)
            cure = f"Did you mean {near[0]!r}?" if near else f"The fields: {', '.join(_MAPPABLE)}."
            raise StanceError(f"Setting 'columns': {field!r} is not a field. {cure}")
        mapping[field] = column
    return mapping


def missing_columns(columns: Collection[str], mapping: Mapping[str, str]) -> list[str]:
    """What keeps a table with these columns from being read."""
    present = {*columns, *(f"{column}_2" for column in columns)}
    wanted = {field: field for field in ("id", "author", "time")} | dict(mapping)
    if "author" not in mapping and wanted.get("handle", "handle") in present:
        del wanted["author"]
    if not mapping:
        wanted["type"] = "type"
    elif mapping.get("type") in TYPES:
        del wanted["type"]
    return [column for column in wanted.values() if column not in present]


class EventRows:
    """A field that is not mapped is read from the column of its own name, if there is one."""

    def __init__(self, table: Table, ids: IdCells, mapping: Mapping[str, str], order: DateOrder) -> None:
        taken = set(mapping.values())
        unmapped = [field for field in _MAPPABLE if field not in mapping and field not in taken]
        table.require_single(unmapped, "Choose with --columns {0}={0} (the first) or --columns {0}={0}_2.")
        columns = {field: field for field in unmapped} | dict(mapping)
        self._columns = {field: column for field, column in columns.items() if column in table.columns}
        self._type = "" if "type" in self._columns else mapping.get("type", "")
        self._table, self._ids, self._order, self._mapped = table, ids, order, bool(mapping)

    def __call__(self, row: Row) -> list[Event]:
        cells = {field: self._cell(field, column, row[column]) for field, column in self._columns.items()}
        kind = column_name(cells.get("type", self._type))
        cells["type"] = _OTHER_TYPE_NAMES.get(kind, kind)
        if "author" not in cells:
            cells["author"] = _account(cells.pop("handle", ""))
        if self._mapped:
            self._complete(cells)
        earlier = cells.get("replaces", "")
        listed = {"replaces": msgspec.json.decode(earlier)} if earlier.startswith("[") else {}
        return [event_from({**cells, **listed}, self._order)]

    def _cell(self, field: str, column: str, cell: str) -> str:
        if field in ("text", "ref_text"):
            return read_text(cell)
        if cell.strip() in _NO_VALUE and field not in ("id", "author", "handle"):
            return ""
        return (
            self._ids.read(cell, column, self._table.line) if field in _ID_FIELDS else read_text(cell.strip())
        )

    def _complete(self, cells: Row) -> None:
        """Works out what a foreign table leaves unsaid."""
        for kind in ("repost", "quote"):  # in this order, as a repost of a quote may fill both
            named = {part: cells.get(f"{kind}_{part}", "") for part in ("id", "author", "handle")}
            if any(named.values()):
                cells |= {f"ref_{part}": value for part, value in named.items() if value} | {"type": kind}
                break
        if handle := "" if cells.get("ref_author") else cells.get("ref_handle"):
            by_id = "author" in self._columns
            cells["ref_author"] = (
                f"@{handle.removeprefix('@')}" if by_id else _account(cells.pop("ref_handle"))
            )
        text = cells.setdefault("text", "")
        if not cells["type"]:
            comments = text.strip() and not text.startswith("RT @")
            answers = cells.get("ref_id") or cells.get("ref_author")
            cells["type"] = ("quote" if comments else "repost") if answers else "post"
        cells["ref_id"] = cells.get("ref_id") or UNKNOWN + cells.get("id", "")
        cells["ref_author"] = cells.get("ref_author") or UNKNOWN


def encode_rows(events: Iterable[Event]) -> str:
    """Rows to follow `HEADER`, which a spreadsheet opens and saves without changing them."""
    rows = io.StringIO()
    writer = csv.writer(rows, quoting=csv.QUOTE_ALL)
    for event in msgspec.to_builtins(list(events)):
        values = (event.get(field, "") for field in FIELDS)
        writer.writerow(
            guard_text(value) if isinstance(value, str) else msgspec.json.encode(value).decode()
            for value in values
        )
    return rows.getvalue()


def _account(handle: str) -> str:
    """Where there are no ids, a handle serves as one."""
    return handle.removeprefix("@").lower()
