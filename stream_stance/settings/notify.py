"""Who is told about alerts in the one-process mode."""

from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Secret, Settings


class NotifySettings(Settings, frozen=True):
    notify: Annotated[
        tuple[Secret, ...],
        Meta(description="Apprise addresses to send alerts to: slack://..., mailto://..., json://HOST/PATH."),
    ] = ()
