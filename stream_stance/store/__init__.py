"""Redis is the truth. Each module here reads or writes one part of it; `keys` lists them all."""

from stream_stance.store.connection import Store, open_store, scratch_store

__all__ = ["Store", "open_store", "scratch_store"]
