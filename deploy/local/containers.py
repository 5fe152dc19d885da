"""What a container runs, and how that reads once its hosts, ports and folders are this machine's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ENTRYPOINT = ("stream-stance",)  # of services/Dockerfile
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Container:
    """`mounts` has, by path in the container, a folder to copy or the name of a volume.

    `ports` has the published port of each, if any. `check` succeeds once the container is ready.
    `command` is empty where the image's own is used.
    """

    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    mounts: Mapping[str, Path | str] = field(default_factory=dict)
    ports: Mapping[int, int | None] = field(default_factory=dict)
    check: Sequence[str] = ()
    after: Sequence[str] = ()
    one_shot: bool = False


def replace_words(text: str, words: Mapping[str, str]) -> str:
    """In one pass and longest first. A path matches at its start, and an address or number only whole."""
    choices = "|".join(
        ("(?<!/)" if word.startswith("/") else "") + re.escape(word)
        for word in sorted(words, key=len, reverse=True)
    )
    return re.sub(rf"(?<![\w.:-])(?:{choices})(?![\w.-])", lambda match: words[match[0]], text)
