"""Readers: from the bytes that people have to events."""

from stream_stance.formats.health import Health
from stream_stance.formats.records import add_record
from stream_stance.formats.streams import read_batches, read_stream

__all__ = ["Health", "add_record", "read_batches", "read_stream"]
