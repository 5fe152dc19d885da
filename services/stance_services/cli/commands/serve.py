import logging
import threading
from contextlib import suppress

from stance_services.cli.registry import Panel, command
from stream_stance.settings.store import StoreSettings
from stream_stance.settings.web import WebSettings

log = logging.getLogger(__name__)


@command(Panel.CLUSTER)
def serve(where: StoreSettings, web: WebSettings) -> None:
    """Serve the pages, the JSON API and the metrics of stored results."""
    from stance_services.web.server import serving
    from stream_stance.store import open_store

    # In a cluster it may well start before any worker has written. An empty folder is more likely a slip.
    with (
        suppress(KeyboardInterrupt),
        open_store(where, create=bool(where.redis)) as store,
        serving(store, web) as address,
    ):
        log.info("Serving %s; Ctrl-C stops.", address)
        threading.Event().wait()
