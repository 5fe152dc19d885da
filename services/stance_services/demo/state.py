"""Keeps simulated data apart from real data."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stream_stance.settings.store import StoreSettings
from stream_stance.store import Store, open_store
from stream_stance.store.leaders import load_roster


def names_a_state(settings: StoreSettings) -> bool:
    # By identity, since the default folder counts as named if someone spells it out.
    return bool(settings.redis) or settings.state is not StoreSettings().state


@contextmanager
def demo_store(settings: StoreSettings) -> Iterator[Store]:
    """The state that `settings` name, or else one that is removed on leaving."""
    with ExitStack() as stack:
        if not names_a_state(settings):
            settings = StoreSettings(
                state=Path(stack.enter_context(TemporaryDirectory(prefix="stance-demo-")))
            )
        yield stack.enter_context(open_store(settings, create=True, exclusive=True))


def is_simulated(store: Store) -> bool:
    return any(leader.extra.get("simulated") for leader in load_roster(store).leaders.values())
