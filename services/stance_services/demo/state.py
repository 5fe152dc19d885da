"""Keeps simulated data apart from real data."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stream_stance.errors import StanceError
from stream_stance.settings.store import StoreSettings
from stream_stance.store import Store, keys, open_store


def names_a_state(settings: StoreSettings) -> bool:
    # By identity, since the default folder counts as named if someone spells it out.
    return bool(settings.redis) or settings.state is not StoreSettings().state


@contextmanager
def demo_store(settings: StoreSettings) -> Iterator[Store]:
    """The state that `settings` name, or else one that is removed on leaving; marked as simulated."""
    with ExitStack() as stack:
        if not names_a_state(settings):
            settings = StoreSettings(
                state=Path(stack.enter_context(TemporaryDirectory(prefix="stance-demo-")))
            )
        store = stack.enter_context(open_store(settings, create=True, exclusive=True))
        mark_simulated(store)
        yield store


def mark_simulated(store: Store) -> None:
    """Raises StanceError, having changed nothing, if the store has been used for anything else."""
    if not store.redis.hexists(keys.META, "simulated") and store.redis.exists(keys.COUNTS, keys.ROSTER):
        raise StanceError(
            f"{store.where} holds real data, and the demo will not add simulated posts to it. "
            "Name a new state, or none for a temporary one."
        )
    store.redis.hset(keys.META, "simulated", 1)
