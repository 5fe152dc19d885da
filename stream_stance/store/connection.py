"""Opens the store: the embedded server of a state folder, or a Redis given by URL."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from stream_stance.errors import StanceError, Unavailable
from stream_stance.settings.store import StoreSettings
from stream_stance.store import keys
from stream_stance.store.embedded import embedded_server, sole_writer


class Store:
    """A connection to checked state. `redis` is a redis-py client that returns bytes and never retries."""

    def __init__(self, client: Any, where: str, *, create: bool = True, folder: Path | None = None) -> None:
        self.redis = client
        self.where = where
        self.folder = folder  # of the embedded server
        if create:
            _require_no_eviction(client, where)
            if not client.hexists(keys.META, "key"):
                with client.pipeline() as transaction:
                    transaction.hsetnx(keys.META, "format", keys.FORMAT)
                    transaction.hsetnx(keys.META, "key", secrets.token_bytes(32)).execute()
        stored, key = client.hmget(keys.META, "format", "key")
        if stored is None:
            raise StanceError(f"{where} holds no results yet. Run `stream-stance monitor` first.")
        if int(stored) > keys.FORMAT:
            raise StanceError(
                f"{where} is in format {int(stored)}, and this release reads up to {keys.FORMAT}. "
                "Upgrade stream-stance."
            )
        self._keyed = blake2b(digest_size=8, key=key)

    def account_hash(self, account: str) -> bytes:
        """The keyed hash that stands for an account everywhere in the store."""
        digest = self._keyed.copy()
        digest.update(account.encode())
        return digest.digest()


@contextmanager
def open_store(settings: StoreSettings, *, create: bool = False, exclusive: bool = False) -> Iterator[Store]:
    """Connect, starting the embedded server if need be. Redis errors leave the block as `StanceError`.

    `create` makes the state if there is none. `exclusive` refuses a folder that another monitor is using.
    """
    with ExitStack() as stack:
        if settings.redis:
            url, folder = str(settings.redis), None
            where = f"Redis at {_without_secrets(url)}"
        else:
            folder, where = settings.state, f"State folder {settings.state}"
            if exclusive:
                stack.enter_context(sole_writer(folder))
            url = f"unix://{stack.enter_context(embedded_server(folder, create=create))}"
        stack.enter_context(reaching(where))
        client = stack.enter_context(_client(url, settings))
        yield Store(client, where, create=create, folder=folder)


@contextmanager
def scratch_store() -> Iterator[Store]:
    """A private, empty store that is never saved, for counting an archive once."""
    with (
        TemporaryDirectory(prefix="stance-") as folder,
        embedded_server(Path(folder), create=True, durable=False) as socket,
        reaching("The temporary store"),
        _client(f"unix://{socket}", StoreSettings()) as client,
    ):
        yield Store(client, "The temporary store")


@contextmanager
def reaching(where: str) -> Iterator[None]:
    """Turn redis-py's errors into ours: `Unavailable` where waiting may help."""
    try:
        yield
    except redis.AuthenticationError:
        raise StanceError(f"{where} refused the user name or password.") from None
    except redis.OutOfMemoryError:
        raise Unavailable(
            f"{where} is out of memory. Raise its maxmemory; a retention can then shrink it."
        ) from None
    except (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError, redis.WatchError) as error:
        raise Unavailable(f"{where} cannot be reached: {error}") from None
    except redis.RedisError as error:
        passing = error.status_code in ("BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS") or "OOM " in str(error)
        raise (Unavailable if passing else StanceError)(f"{where} answered: {error}") from None


def _client(url: str, settings: StoreSettings) -> Any:
    options: dict[str, Any] = {}
    if settings.redis and settings.redis_password:
        options["password"] = str(settings.redis_password)
    if settings.redis and settings.redis_ca:
        if not url.startswith("rediss://"):
            raise StanceError("A certificate authority is set, but the Redis URL is not rediss://.")
        options["ssl_ca_certs"] = str(settings.redis_ca)
    try:
        return redis.Redis.from_url(
            url,
            protocol=2,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=30,
            socket_connect_timeout=5,
            **options,
        )
    except ValueError:
        raise StanceError(
            "The Redis URL must look like redis://HOST:PORT/DB, rediss://... or unix://PATH."
        ) from None


def _without_secrets(url: str) -> str:
    return url.rpartition("://")[2].rpartition("@")[2].partition("?")[0]


def _require_no_eviction(client: Any, where: str) -> None:
    memory = client.info("memory")
    if memory.get("maxmemory") and memory.get("maxmemory_policy") != "noeviction":
        raise StanceError(f"{where} drops keys when it is full. Set its maxmemory-policy to noeviction.")
