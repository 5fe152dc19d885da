"""Bluesky's filter on one core, beside a plain `json.loads` filter and a peak of 2,000 events a second."""

import json
import random
import time

from stance_services.bluesky.sieve import Sieve
from stream_stance.events import Quote, Repost
from tests.bluesky.network import POSTS, REPOSTS, commit, frame, posted, reposted

FRAMES = 200_000
PEAK = 2_000


def traffic(leaders: list[str], start: float) -> list[bytes]:
    """Posts, quotes, reposts and deletes in both protocols; one target in fifty is a leader."""
    rng, frames = random.Random(0), []
    for number in range(FRAMES):
        when, did, rkey = start + number / PEAK, f"did:plc:{rng.getrandbits(96):024x}", f"3m{number:011}"
        author = rng.choice(leaders) if rng.random() < 0.02 else f"did:plc:{rng.getrandbits(96):024x}"
        target, kind = f"at://{author}/{POSTS}/{rkey}", rng.random()
        if kind < 0.5:
            one = posted(
                when, did, rkey, "parola più " * rng.randrange(1, 28), target if kind < 0.05 else None
            )
            link = {
                "features": [{"$type": "app.bsky.richtext.facet#link", "uri": "https://example.org/" + rkey}]
            }
            one[3]["record"] |= {"langs": ["it"], "facets": [link] * rng.randrange(4)}
        else:
            one = reposted(when, did, rkey, target) if kind < 0.95 else commit(when, did, REPOSTS, rkey)
        frames.append(json.dumps(frame(one, 1 + number % 2, number)).encode())
    return frames


def plain(frames: list[bytes], leaders: set[str]) -> int:
    kept = 0
    for message in map(json.loads, frames):
        record = (message.get("payload") or message["commit"]).get("record", {})
        target = record.get("subject") or record.get("embed", {}).get("record")
        kept += bool(target) and target["uri"].split("/")[2] in leaders
    return kept


def ours(frames: list[bytes], leaders: list[str], start: float) -> int:
    sieve = Sieve(leaders, start)
    batches = (sieve.sift(frames[first : first + 5_000], start + FRAMES) for first in range(0, FRAMES, 5_000))
    return sum(isinstance(event, Repost | Quote) for batch in batches for event in batch.events)


def main() -> None:
    leaders, start = [f"did:plc:{number:024}" for number in range(500)], time.time()
    frames = traffic(leaders, start)
    rates, kept = [], set()
    for label, run in (
        ("plain", lambda: plain(frames, set(leaders))),
        ("ours", lambda: ours(frames, leaders, start)),
    ):
        began = time.process_time()
        kept.add(run())
        rates.append(FRAMES / (time.process_time() - began))
        print(f"{label:8}{rates[-1]:10,.0f} frames/s  {rates[-1] / PEAK:5.0f}x the network's peak")
    assert len(kept) == 1
    print(f"ratio {rates[1] / rates[0]:.1f}x")


if __name__ == "__main__":
    main()
