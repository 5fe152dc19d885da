"""Event time. Inside the engine it is whole Unix seconds."""

from datetime import UTC, datetime

PANE = 300
HOUR = 3_600
DAY = 86_400


def parse_moment(text: str) -> int:
    """An ISO 8601 date or time, in UTC unless it has an offset. Raises ValueError."""
    moment = datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
