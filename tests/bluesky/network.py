"""A small Bluesky on loopback: Jetstream in both protocols and the public API, after their lexicons."""

import json
import random
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"
V2 = "network.bsky.jetstream.subscribeEvents"


def stamp(when):
    return datetime.fromtimestamp(when, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def commit(when, did, collection, rkey, record=None):
    operation = (
        {"operation": "create", "record": record, "cid": "bafy"} if record else {"operation": "delete"}
    )
    return when, did, "commit", {"rev": "3m", "collection": collection, "rkey": rkey, **operation}


def posted(when, did, rkey, text, quoting=None, created=None):
    record = {"$type": POSTS, "text": text, "createdAt": stamp(created or when)}
    if quoting:
        record["embed"] = {"$type": "app.bsky.embed.record", "record": {"uri": quoting, "cid": "bafy"}}
    return commit(when, did, POSTS, rkey, record)


def reposted(when, did, rkey, uri, created=None):
    record = {"$type": REPOSTS, "subject": {"uri": uri, "cid": "bafy"}, "createdAt": stamp(created or when)}
    return commit(when, did, REPOSTS, rkey, record)


def standing(when, did, status=None):
    return (
        when,
        did,
        "account",
        {"did": did, "active": status is None, "seq": 1, "time": stamp(when)}
        | ({"status": status} if status else {}),
    )


def frame(happening, version, seq=1):
    when, did, kind, body = happening
    if version == 1:
        return {"did": did, "time_us": round(when * 1e6), "kind": kind, kind: body}
    payload = {"$type": f"{V2}#{kind}", "seq": seq, "did": did, "time": stamp(when)}
    return {"$type": "message", "payload": payload | (body if kind == "commit" else {kind: body})}


def view(happening, handle="someone.test"):
    when, did, _, body = happening
    return {
        "uri": f"at://{did}/{POSTS}/{body['rkey']}",
        "cid": "bafy",
        "author": {"did": did, "handle": handle},
        "record": body["record"],
        "indexedAt": stamp(when),
    }


class Network:
    """Replays `timeline` from a cursor, then chatters in the present.

    A connection takes the next fault: "429", ("drop", n), ("stall", n) or ("error", n), after n frames.
    The API knows all of `timeline` and `earlier`; it answers `api_faults` with those statuses first.
    """

    def __init__(self):
        self.timeline, self.earlier, self.faults, self.api_faults = [], [], [], []
        self.handles, self.lists = {}, {}
        self.floor = 0
        self.unruly = False  # repeats and reorders
        self.calls, self.cursors = [], []
        self.stalled = threading.Event()
        self._server = serve(self._stream, "127.0.0.1", 0, process_request=self._request)
        self.host = f"127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def _request(self, connection, request):
        url = urlsplit(request.path)
        query = parse_qs(url.query)
        if url.path not in ("/subscribe", f"/xrpc/{V2}"):
            return self._api(connection, url.path.removeprefix("/xrpc/"), query)
        connection.version = 1 if url.path == "/subscribe" else 2
        if connection.version == 2 and "wantedCollections" in query:
            return connection.respond(400, '{"error":"InvalidRequest"}')
        connection.collections = query["wantedCollections" if connection.version == 1 else "collections"]
        connection.cursor = int(query["cursor"][0]) / 1e6
        self.cursors.append(connection.cursor)
        connection.fault = self.faults.pop(0) if self.faults else (None, None)
        return connection.respond(429, "slow down") if connection.fault == "429" else None

    def _stream(self, connection):
        fault, after = connection.fault
        due = [one for one in self.timeline if one[0] >= max(connection.cursor, self.floor)]
        due = [one for one in due if one[2] != "commit" or one[3]["collection"] in connection.collections]
        if self.unruly:
            rng = random.Random(len(self.cursors))
            due = sorted(due + rng.sample(due, len(due) // 5), key=lambda one: one[0] + rng.uniform(0, 60))
        with suppress(ConnectionClosed):
            if connection.version == 2 and connection.cursor < self.floor:
                info = {"$type": f"{V2}#info", "name": "OutdatedCursor"}
                connection.send(json.dumps({"$type": "message", "payload": info}))
            for seq, happening in enumerate(due[:after]):
                connection.send(json.dumps(frame(happening, connection.version, seq)))
            if fault == "error":
                connection.send('{"$type":"error","error":"ConsumerTooSlow"}')
            elif fault == "drop":
                connection.socket.shutdown(2)
            elif fault == "stall":
                self.stalled.set()
                connection.recv(120)
            for _ in range(0 if fault else 1_200):
                connection.send(
                    json.dumps(frame(posted(time.time(), "did:plc:x", "1", "hi"), connection.version))
                )
                time.sleep(0.1)

    def _api(self, connection, method, query):
        self.calls.append((method.rpartition(".")[2], query))
        if self.api_faults:
            return connection.respond(self.api_faults.pop(0), "{}")
        if max(map(len, query.values())) > 25 or int(query.get("limit", [1])[0]) > 100:
            return connection.respond(400, '{"error":"InvalidRequest"}')
        field, items = getattr(self, "_" + method.rpartition(".")[2])(query)
        if "limit" not in query:
            return connection.respond(200, json.dumps({field: items}))
        first = int(query.get("cursor", [0])[0])
        last = first + int(query["limit"][0])
        more = {"cursor": str(last)} if last < len(items) else {}
        return connection.respond(200, json.dumps({field: items[first:last]} | more))

    def _records(self, collection):
        known = [one for one in self.earlier + self.timeline if one[2] == "commit" and "record" in one[3]]
        return [one for one in reversed(known) if one[3]["collection"] == collection]

    def _profile(self, did):
        return {
            "did": did,
            "handle": self.handles.get(did, "handle.invalid"),
            "displayName": did[-3:].title(),
        }

    def _getProfiles(self, query):
        return "profiles", [
            self._profile(did) for did, name in self.handles.items() if name in query["actors"]
        ]

    def _getList(self, query):
        return "items", [
            {"uri": "at://x", "subject": self._profile(did)} for did in self.lists[query["list"][0]]
        ]

    def _getPosts(self, query):
        return "posts", [one for one in map(view, self._records(POSTS)) if one["uri"] in query["uris"]]

    def _getAuthorFeed(self, query):
        own = [view(one) for one in self._records(POSTS) if one[1] == query["actor"][0]]
        for one in own:
            one["repostCount"] = len(self._getRepostedBy({"uri": [one["uri"]]})[1])
            one["quoteCount"] = len(self._getQuotes({"uri": [one["uri"]]})[1])
        return "feed", [{"post": one} for one in own]

    def _getRepostedBy(self, query):
        reposts = [
            one for one in self._records(REPOSTS) if one[3]["record"]["subject"]["uri"] == query["uri"][0]
        ]
        return "repostedBy", [self._profile(one[1]) for one in reposts]

    def _getQuotes(self, query):
        views = map(view, self._records(POSTS))
        return "posts", [
            one
            for one in views
            if one["record"].get("embed", {}).get("record", {}).get("uri") == query["uri"][0]
        ]
