"""What a file cannot say about itself."""

from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Settings
from stream_stance.times import DateOrder


class InputSettings(Settings, frozen=True):
    columns: Annotated[
        tuple[str, ...],
        Meta(
            description="Where a CSV of your own keeps each field, as FIELD=COLUMN: id=tweet_id,author=user."
        ),
    ] = ()
    date_order: Annotated[
        DateOrder, Meta(description="Whether a date such as 01/02/2024 has the day or the month first.")
    ] = None
