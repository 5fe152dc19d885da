"""Where the page, its API and the metrics are served, and to whom."""

import re
from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta

from stream_stance.errors import StanceError
from stream_stance.settings.base import Secret, Settings

_MAKE_ONE = "Set STANCE_TOKEN, for example to the output of `openssl rand -hex 24`."


class WebSettings(Settings, frozen=True):
    host: Annotated[
        str, Meta(min_length=1, description="Address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535, description="Port to listen on; 0 picks a free one.")] = 8780
    token: Annotated[
        Secret | None,
        Meta(description="Secret that browsers, the API and Prometheus must present: 16 characters or more."),
    ] = None

    def __post_init__(self) -> None:
        check_access(self.host, self.token)


def check_access(host: str, token: str | None) -> None:
    """Refuse to listen beyond this machine without a token, and refuse a token that could be guessed."""
    if token is None and not is_loopback(host):
        raise StanceError(f"Listening on {host} needs a token. {_MAKE_ONE}")
    if token is not None and not re.fullmatch("[!-~]{16,512}", token):
        raise StanceError(f"The token must be 16 to 512 ASCII characters, without spaces. {_MAKE_ONE}")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
