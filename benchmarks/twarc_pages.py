"""Writes made-up twarc2 search pages, about as wordy as real ones. Two thirds of the posts are reposts."""

import json
import random
from pathlib import Path

POSTS_A_PAGE = 100

_WORDS = ["vote", "tax", "union", "crisis", "minister", "today", "never", "deal", "prices", "why", "🙄"]


def write_pages(path: Path, pages: int, seed: int = 0) -> None:
    rng = random.Random(seed)
    with path.open("w") as file:
        file.writelines(json.dumps(_page(rng)) + "\n" for _ in range(pages))


def _page(rng: random.Random) -> dict[str, object]:
    users = [_user(rng) for _ in range(170)]
    parents = [_tweet(rng, user) for user in users[-55:]]
    data = []
    for user in users[:POSTS_A_PAGE]:
        [kind] = rng.choices(["retweeted", "quoted", None], [67, 11, 22])
        reference = {"referenced_tweets": [{"type": kind, "id": rng.choice(parents)["id"]}]} if kind else {}
        data.append(_tweet(rng, user) | reference)
    return {
        "data": data,
        "includes": {"users": users, "tweets": parents},
        "meta": {"result_count": len(data)},
        "__twarc": {"version": "2.14.0", "retrieved_at": "2021-09-22T16:38:09+00:00"},
    }


def _text(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS, k=words))


def _user(rng: random.Random) -> dict[str, object]:
    id = rng.randrange(10**9)
    return {
        "id": str(id),
        "username": f"user{id}",
        "name": _text(rng, 3),
        "description": _text(rng, 20),
        "created_at": "2015-11-16T17:03:41.000Z",
        "profile_image_url": f"https://images.example/profile_images/{id}/picture_normal.jpg",
        "protected": False,
        "verified": False,
        "public_metrics": {
            f"{name}_count": id % 9_999 for name in ("followers", "following", "tweet", "listed")
        },
        "entities": {"description": {"hashtags": [{"start": 0, "end": 5, "tag": _text(rng, 1)}] * 2}},
    }


def _tweet(rng: random.Random, user: dict[str, object]) -> dict[str, object]:
    id = str(rng.randrange(144 * 10**16, 145 * 10**16))
    topic = {"id": id, "name": _text(rng, 2), "description": _text(rng, 8)}
    return {
        "id": id,
        "conversation_id": id,
        "edit_history_tweet_ids": [id],
        "author_id": user["id"],
        "created_at": f"2021-09-22T16:{rng.randrange(60):02}:{rng.randrange(60):02}.000Z",
        "text": _text(rng, 28),
        "lang": "en",
        "reply_settings": "everyone",
        "possibly_sensitive": False,
        "public_metrics": {f"{name}_count": 3 for name in ("retweet", "reply", "like", "quote")},
        "entities": {"mentions": [{"start": 3, "end": 15, "username": user["username"], "id": user["id"]}]},
        "context_annotations": [{"domain": topic, "entity": topic}] * 3,
    }
