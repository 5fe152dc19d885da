"""The stored partitions of the leaders."""

from typing import Any

import msgspec
from msgspec import Struct

from stream_stance.store.connection import Store
from stream_stance.store.keys import PREFIX

_CURRENT = PREFIX + "partition"  # JSON


class Partitions(Struct, frozen=True):
    """For each network, the community of each leader that has one."""

    time: int
    networks: dict[str, dict[int, int]]


def put_partitions(transaction: Any, partitions: Partitions) -> None:
    transaction.set(_CURRENT, msgspec.json.encode(partitions))


def read_partitions(store: Store) -> Partitions | None:
    return msgspec.json.decode(store.redis.get(_CURRENT) or b"null", type=Partitions | None)
