from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.settings.store import StoreSettings


@command(Panel.MONITOR)
def forget(
    account: Annotated[list[str], typer.Argument(help="Account ids, or pseudonyms as `show` prints them.")],
    where: StoreSettings,
) -> None:
    """Erase accounts for good: their weights, texts and place in evidence. A replay brings nothing back."""
    from stance_services.terminal import out, plain
    from stream_stance.store import open_store
    from stream_stance.store.erasure import erase_marked, identify_account, mark_forgotten

    with open_store(where) as store:
        found = {name: identify_account(store, name.strip()) for name in account}
        mark_forgotten(store, [hashed for hashed, _ in found.values()])
        out.print(f"Erased {erase_marked(store):,} events. Further ones will be refused.")
        for name, (_, known) in found.items():
            if not known:
                out.print(
                    f"No weights were stored for {plain(name)}. Followers are known by account id, not by "
                    "handle: `show weights --identify` lists them."
                )
        if store.folder is None:
            out.print("Redis's own files and backups hold the data until they are next rewritten.")
