"""The plain way: a Faust agent that takes one event at a time, with stock optimum and Redis commands.

`python -m benchmarks.cluster_baseline TOPIC [ONNX_FILE]` runs it, on STANCE_KAFKA and STANCE_REDIS.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import faust
import redis

from stream_stance.roster import read_roster

FP32, INT8 = "model.onnx", "model_quantized.onnx"


def export_stock_models(folder: Path) -> None:
    """The bundled model's base, as optimum exports it and as it quantises it. The head is untrained."""
    from optimum.onnxruntime import AutoQuantizationConfig, ORTModelForSequenceClassification, ORTQuantizer
    from transformers import AutoTokenizer

    from benchmarks.classify_peers import SMALL

    AutoTokenizer.from_pretrained(SMALL).save_pretrained(folder)
    model = ORTModelForSequenceClassification.from_pretrained(SMALL, export=True)
    model.save_pretrained(folder)
    ORTQuantizer.from_pretrained(model).quantize(AutoQuantizationConfig.avx512_vnni(is_static=False), folder)


def _judge(graph: Path) -> Callable[[str, str], int]:
    from onnxruntime import SessionOptions
    from optimum.onnxruntime import ORTModelForSequenceClassification
    from transformers import AutoTokenizer

    options = SessionOptions()
    options.intra_op_num_threads = 1
    model = ORTModelForSequenceClassification.from_pretrained(
        graph.parent, file_name=graph.name, session_options=options
    )
    tokenize = AutoTokenizer.from_pretrained(graph.parent)
    return lambda claim, text: int(
        model(**tokenize(claim, text, truncation=True, return_token_type_ids=True, return_tensors="np"))
        .logits[0]
        .argmax()
    )


def main() -> None:
    topic, *model = sys.argv[1:]
    judge = _judge(Path(*model)) if model else None
    leaders = {leader.id for leader in read_roster(Path("roster.csv"))}
    client = redis.Redis.from_url(os.environ["STANCE_REDIS"])
    app = faust.App(
        topic, broker=f"kafka://{os.environ['STANCE_KAFKA']}", web_enabled=False, topic_disable_leader=True
    )

    @app.agent(app.topic(topic))
    async def count(events):
        async for event in events:
            if event["ref_author"] in leaders and client.sadd("seen", event["id"]):
                kind = judge(event["ref_text"], event["text"]) if judge else "repost"
                client.hincrby(f"weights:{event['author']}", f"{event['ref_author']}:{kind}")

    faust.Worker(app, quiet=True, loglevel="error").execute_from_commandline()


if __name__ == "__main__":
    main()
