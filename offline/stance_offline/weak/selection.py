"""The paper's choice of posts: only those that many people answered."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.events import Batch, Claim, Delete, Event, Quote, Repost
from stream_stance.settings.inputs import InputSettings
from stream_stance.settings.study import SelectionSettings
from stream_stance.store.keys import id_hash, to_number


class Selection(Archive):
    """An archive without the reposts and quotes of posts that reach neither of the thresholds given."""

    def __init__(self, paths: Iterable[Path], inputs: InputSettings, settings: SelectionSettings) -> None:
        super().__init__(paths, inputs)
        self.selected_by = settings
        thresholds = {Repost: settings.min_post_reposts, Quote: settings.min_post_quotes}
        self._thresholds: dict[type, int] = {kind: least for kind, least in thresholds.items() if least}
        if pipes := [file for file in self.files if not file.is_file()]:
            raise StanceError(f"{pipes[0]} is a pipe, and must be read more than once. Give a file, or -.")

    def digests(self) -> list[str]:
        """These change when a file's content does, and not when it is moved."""
        return [self.source_name(file, "") for file in self.files]

    def batches(
        self, position: Callable[[str], str] | None = None, scope: str = "", *, quiet: bool = False
    ) -> Iterator[Batch]:
        popular = self._popular if self._thresholds else None
        for batch in super().batches(position, scope, quiet=quiet):
            if popular is not None:
                kept = list(_answering(batch.events, popular))
                batch.events, batch.ignored = kept, batch.ignored + len(batch.events) - len(kept)
            yield batch

    @cached_property
    def _popular(self) -> set[int]:
        """The store keeps no count by post, so this takes a scan. Duplicates and withdrawn answers add 0."""
        answers = {kind: array("Q") for kind in self._thresholds}
        withdrawn = array("Q")
        for batch in super().batches(quiet=True):
            for event in batch.events:
                if isinstance(event, Repost | Quote) and type(event) in answers:
                    answers[type(event)].extend((_key(event.id), _key(event.ref_id)))
                if isinstance(event, Delete):
                    withdrawn.append(_key(event.id))
                elif isinstance(event, Quote) and event.replaces:
                    earlier = (event.replaces,) if isinstance(event.replaces, str) else event.replaces
                    withdrawn.extend(_key(old) for old in earlier if old != event.id)
        popular: set[int] = set()
        for kind, least in self._thresholds.items():
            ids, targets = np.array(answers[kind], np.uint64).reshape(-1, 2).T
            distinct, first = np.unique(ids, return_index=True)
            posts, counts = np.unique(targets[first[~np.isin(distinct, withdrawn)]], return_counts=True)
            popular.update(posts[counts >= least].tolist())
        if not popular:
            raise StanceError(
                "No post in the archive has that many answers. Lower --min-post-reposts or --min-post-quotes."
            )
        return popular


def _answering(events: Iterable[Event], popular: set[int]) -> Iterator[Event]:
    for event in events:
        if not isinstance(event, Repost | Quote) or _key(event.ref_id) in popular:
            yield event
        elif isinstance(event, Quote) and _key(event.id) in popular:  # it is itself the claim of others
            yield Claim(id=event.id, author=event.author, text=event.text, handle=event.handle)


def _key(event_id: str) -> int:
    return to_number(id_hash(event_id))
