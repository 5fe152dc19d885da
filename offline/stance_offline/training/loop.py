"""Fine-tuning on one split, in a way that survives a kill."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from stance_offline.training.learners import Learner
from stance_offline.training.noise import roughen
from stance_offline.training.recipe import Recipe
from stream_stance.errors import StanceError
from stream_stance.formats.pairs import Pair

SAVE_SECONDS = 120.0
_LAYER = re.compile(r"\.layer\.(\d+)\.")


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision() -> AbstractContextManager[Any]:
    """bf16 where the hardware has it. Emulated, it is several times slower than fp32."""
    kind = device().type
    if kind == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = kind == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(kind, torch.bfloat16, enabled=native)


def steps_an_epoch(pairs: int, recipe: Recipe) -> int:
    return math.ceil(pairs / recipe.batch_size)


def fine_tune(
    learner: Learner,
    cleaned: Sequence[Pair],
    targets: Tensor,
    recipe: Recipe,
    state_file: Path,
    on_step: Callable[[int, float], None],
    on_epoch: Callable[[int], None],
) -> None:
    """Minimise cross-entropy against `targets`, one weighted distribution over `LABELS` for each pair.

    The state is saved to `state_file` every two minutes and after each epoch, and taken up from there.
    Each step seeds its own randomness, so a resumed run ends with the weights of an uninterrupted one.
    `on_step` gets the steps done and the loss. `on_epoch` may be called again for an epoch after a kill.
    """
    model = learner.model.to(device())
    per_epoch = steps_an_epoch(len(cleaned), recipe)
    total = per_epoch * recipe.epochs
    optimizer = torch.optim.AdamW(_parameter_groups(learner, recipe), fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, round(recipe.warmup * total), total)
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    done = 0
    if state_file.exists():
        state = torch.load(state_file, map_location=device())
        model.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        schedule.load_state_dict(state["schedule"])
        done = state["done"]

    saved_at = time.monotonic()
    for epoch in range(done // per_epoch, recipe.epochs):
        batches = learner.batches(cleaned, recipe.batch_size, Random(f"{recipe.seed} epoch {epoch}"))
        for batch in batches[done % per_epoch :]:
            random = Random(f"{recipe.seed} step {done}")
            torch.manual_seed(random.getrandbits(63))
            model.train()
            with mixed_precision():
                logits = learner.logits(_with_noise([cleaned[n] for n in batch], recipe.noise, random))
            loss = -(targets[batch].to(logits.device) * logits.float().log_softmax(1)).sum(1).mean()
            if not loss.isfinite():
                raise StanceError("Training diverged. Start again with a lower --learning-rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            done += 1
            if done % per_epoch == 0:
                on_epoch(epoch)
            if done % per_epoch == 0 or time.monotonic() - saved_at > SAVE_SECONDS:
                state = {"optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
                save_atomically({**state, "weights": trained, "done": done}, state_file)
                saved_at = time.monotonic()
            on_step(done, loss.item())


def save_atomically(state: dict[str, Any], path: Path) -> None:
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


def _with_noise(batch: Sequence[Pair], share: float, random: Random) -> list[tuple[str, str]]:
    @cache  # a claim must stay the same under all its quotes, or it would be read once for each
    def noisy(text: str) -> str:
        return roughen(text, random) if random.random() < share else text

    return [(noisy(pair.claim), noisy(pair.text)) for pair in batch]


def _parameter_groups(learner: Learner, recipe: Recipe) -> list[dict[str, Any]]:
    """Freeze what the recipe freezes, and give the rest their rates. Biases and norms do not decay."""
    model = learner.model
    layers = model.config.num_hidden_layers
    groups = defaultdict(list)
    for name, weight in model.named_parameters():
        if layer := _LAYER.search(name):
            depth = int(layer[1])
            weight.requires_grad_(depth >= recipe.frozen_layers)
            rate = recipe.layer_decay ** (layers - 1 - depth)
        elif ".embeddings." in name:
            weight.requires_grad_(recipe.train_embeddings and not recipe.frozen_layers)
            rate = recipe.layer_decay**layers
        else:
            rate = recipe.head_rate
        if weight.requires_grad:
            groups[rate, recipe.weight_decay if weight.ndim > 1 else 0.0].append(weight)
    return [
        {"params": weights, "lr": recipe.learning_rate * rate, "weight_decay": decay}
        for (rate, decay), weights in groups.items()
    ]
