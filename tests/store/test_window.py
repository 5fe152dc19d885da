from collections import Counter

import numpy as np
import pytest

from stream_stance.store import window as module
from stream_stance.store.keys import to_number
from stream_stance.store.window import Window, read_weights
from stream_stance.times import HOUR
from tests.builders import START, delete, feed, pipeline_for, quote, repost

LEADERS = "ada", "bo", "cy"


def cells(weights):
    assert (np.diff(weights.followers.astype(object)) > 0).all()
    return {
        (int(weights.followers[row]), int(column), kind): count
        for kind in ("reposts", "favor", "against")
        for (row, column), count in getattr(weights, kind).todok().items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_moving_window_equals_a_fresh_count_through_late_events_and_deletes(store, seed, monkeypatch):
    monkeypatch.setattr(module, "_RECORDS_AT_ONCE", 25)
    random, pipeline = np.random.default_rng(seed), pipeline_for(store, LEADERS)
    window, alive, deleted, first = Window(store), {}, set(), 0
    for step in range(30):
        events = []
        for number in range(10):
            name, who = f"{step}-{number}", f"f{random.integers(40)}"
            leader, hour, kind = (int(random.integers(n)) for n in (3, 20, 3))
            text = [None, "yes", "no"][kind]
            at = hour * HOUR + 5
            events.append(
                quote(name, who, LEADERS[leader], text, at)
                if text
                else repost(name, who, LEADERS[leader], at)
            )
            alive[name] = (
                hour,
                (to_number(store.account_hash(who)), leader, ["reposts", "favor", "against"][kind]),
            )
        gone = {f"{random.integers(30)}-{random.integers(10)}" for _ in range(4)}
        deleted |= gone
        feed(pipeline, *events, *map(delete, gone))
        first = int(np.clip(first + random.integers(-4, 6), 0, 18))
        stop = first + int(random.integers(1, 9))
        window.move(START + first * HOUR, START + stop * HOUR)
        expected = Counter(
            cell for name, (hour, cell) in alive.items() if first <= hour < stop and name not in deleted
        )
        assert len(window) == expected.total()
        if step % 3:
            assert cells(window.weights()) == expected
            assert len(window.weights().followers) == len({follower for follower, _, _ in expected})


def test_only_what_changed_is_read(store, monkeypatch):
    pipeline, window = pipeline_for(store), Window(store)
    feed(pipeline, *(repost(f"r{n}", f"f{n}", "ada", at=n * 360) for n in range(100)))
    window.move(START, START + 9 * HOUR)
    feed(pipeline, repost("late", "f0", "bo", at=4 * HOUR))
    read, read_log = [], module.read_log
    monkeypatch.setattr(module, "read_log", lambda *args: read.append(read_log(*args)) or read[-1])
    window.move(START + HOUR, START + 10 * HOUR)
    sizes = {hour - START // HOUR: len(records) for hour, (records, _) in read[0].items()}
    assert sizes == {0: 10, 4: 1, 9: 10} and len(read) == 1


def test_a_restored_window_leaves_out_what_came_since_until_it_moves(store):
    pipeline, window, restored = pipeline_for(store), Window(store), Window(store)
    feed(pipeline, repost("1", "f", "ada"), repost("2", "g", "bo"))
    window.move(START, START + 2 * HOUR)
    feed(pipeline, repost("3", "h", "ada"), repost("4", "h", "ada", at=HOUR), delete("1"))
    restored.restore(window.extent())
    assert cells(restored.weights()) == cells(window.weights()) != cells(read_weights(store))
    restored.move(START, START + 2 * HOUR)
    assert cells(restored.weights()) == cells(read_weights(store))
