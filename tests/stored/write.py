"""Writes this release's samples of the stored formats: `python -m tests.stored.write`.

Run it once for each new format number. The files of earlier formats are never changed.
"""

import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.fortnight import START, Fortnight, Scenario
from stance_offline.export.folder import export
from stance_offline.training.run import train
from stream_stance.classifier import Classifier, manifest
from stream_stance.engine import Engine
from stream_stance.events import Batch, Rejected
from stream_stance.roster import Leader
from stream_stance.settings.store import StoreSettings
from stream_stance.store import alerts, keys, open_store
from stream_stance.store.embedded import compact
from stream_stance.store.erasure import mark_forgotten
from tests.builders import START as BUILDERS_START
from tests.builders import KeywordJudge, delete, quote
from tests.offline.checkpoints import easy_pairs, quick_recipe, tiny_checkpoint
from tests.stored.test_formats import HERE, shown

STORY = Scenario(
    days=6, quotes_a_day=200, leaders=8, followers=250, communities=2, campaigns=1, pile_ons=1, traps=False
)


def write_state(folder: Path) -> None:
    with open_store(StoreSettings(state=folder / "state"), create=True) as store:
        engine = Engine(store, KeywordJudge(), [Leader(f"leader{number}") for number in range(STORY.leaders)])
        mark_forgotten(store, [store.account_hash("forgotten")])
        engine.add(Fortnight(STORY, seed=500).events())
        waiting = quote("waiting", "fan", "leader0", "no", START - BUILDERS_START, "late", ref_text=None)
        broken = Rejected("events.jsonl", 7, "not_json", "truncated", "{")
        engine.pipeline.process(Batch(events=[waiting, delete("deleted")], rejected=[broken]))
        engine.analyse()
        first = engine.alerts()[0]
        alerts.set_verdict(store, first.id, alerts.Verdict(alerts.Judgment.CONFIRMED, START, "checked"))
        alerts.add_mute(store, alerts.Mute(until=4_000_000_000, alert=first.id))
        (folder / "expected.json").write_bytes(msgspec.json.encode(shown(store)))
        store.redis.config_set("aof-use-rdb-preamble", "no")  # plain commands, which any server loads
        compact(store.redis)
        shutil.copytree(folder / "state/appendonlydir", folder / "kept/appendonlydir")
    shutil.rmtree(folder / "state")
    (folder / "kept").rename(folder / "state")


def write_models(folder: Path) -> None:
    pairs, expected = easy_pairs(8, seed=9), {}
    with TemporaryDirectory() as scratch:
        base = tiny_checkpoint(Path(scratch) / "base")
        for name, cached in (("claim-first", True), ("whole-pair", False)):
            train(easy_pairs(320), quick_recipe(base, claim_cache=cached), Path(scratch) / name)
            export(Path(scratch) / name, folder / name, pairs=easy_pairs(400, seed=5))
            texts = [(pair.claim, pair.text) for pair in pairs]
            expected[name] = list(zip(texts, Classifier(folder / name).judge(texts), strict=True))
    (folder / "expected.json").write_bytes(msgspec.json.encode(expected))


if __name__ == "__main__":
    for sample, write in ((f"state-{keys.FORMAT}", write_state), (f"model-{manifest.FORMAT}", write_models)):
        if not (archive := HERE / f"{sample}.tar.xz").exists():
            with TemporaryDirectory() as name:
                write(Path(name))
                with tarfile.open(archive, "w:xz") as tar:
                    tar.add(name, ".")
