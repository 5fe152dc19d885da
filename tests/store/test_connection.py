import pytest

from stream_stance.errors import StanceError, Unavailable
from stream_stance.store import scratch_store
from stream_stance.store.connection import reaching


@pytest.mark.parametrize("transaction", [False, True])
def test_a_refusal_that_will_pass_is_waited_out_in_a_pipeline_too(transaction):
    with scratch_store() as store:
        store.redis.config_set("min-replicas-to-write", 1)
        with pytest.raises(Unavailable, match="NOREPLICAS"), reaching("Redis"):
            store.redis.pipeline(transaction=transaction).set("a", 1).execute()


def test_a_lasting_refusal_is_not(store):
    with pytest.raises(StanceError, match="unknown command") as refusal, reaching("Redis"):
        store.redis.execute_command("NONSENSE")
    assert not isinstance(refusal.value, Unavailable)
