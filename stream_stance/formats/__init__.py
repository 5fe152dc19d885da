"""Readers: from the bytes that people have to events."""

from stream_stance.formats.health import Health
from stream_stance.formats.records import decode_record
from stream_stance.formats.streams import list_files, read_file, read_stream

__all__ = ["Health", "decode_record", "list_files", "read_file", "read_stream"]
