"""Showing how far a training run is, and how long it still needs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from stance_offline.training.run import Step

_LINE_SECONDS = 30.0


@contextmanager
def showing_progress(
    console: Console, clock: Callable[[], float] = time.monotonic
) -> Iterator[Callable[[Step], None]]:
    """An `on_step` for `train`: a bar on a terminal, and a line every half minute in a log."""
    bar = Progress(BarColumn(20), TextColumn("{task.description}"), console=console, transient=True)
    task = bar.add_task("Loading the model", total=None)
    first: tuple[int, float] | None = None
    printed_at = -_LINE_SECONDS
    loss = 0.0

    def on_step(step: Step) -> None:
        nonlocal first, printed_at, loss
        now = clock()
        loss = 0.95 * loss + 0.05 * step.loss if first else step.loss
        first = first or (step.done, now)
        line = f"Fold {step.fold}, epoch {step.epoch}, step {step.done:,} of {step.total:,}, loss {loss:.3f}"
        if step.done > first[0]:
            left = (now - first[1]) / (step.done - first[0]) * (step.total - step.done)
            line += f", {timedelta(seconds=round(left))} left"
        bar.update(task, completed=step.done, total=step.total, description=line)
        if not console.is_terminal and now - printed_at >= _LINE_SECONDS:
            console.print(line, soft_wrap=True)
            printed_at = now

    with bar:
        yield on_step
