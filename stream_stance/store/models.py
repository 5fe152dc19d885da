"""Which models have judged quotes in this state. Each quote names its own."""

import msgspec

from stream_stance.classifier.manifest import HeldOut
from stream_stance.store import keys
from stream_stance.store.connection import Store


def record_model(store: Store, model: str, held_out: HeldOut | None) -> None:
    store.redis.hset(keys.MODELS, model, msgspec.json.encode(held_out))


def read_models(store: Store) -> dict[str, HeldOut | None]:
    """Each model's id, with its error rates on data that it was not trained on, if it states them."""
    decoder = msgspec.json.Decoder(HeldOut | None)
    return {
        model.decode(): decoder.decode(value) for model, value in store.redis.hgetall(keys.MODELS).items()
    }
