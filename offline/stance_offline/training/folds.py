"""Splitting pairs into those trained on and those held out."""

import heapq
from collections.abc import Sequence
from random import Random

from stance_offline.evaluation import groups
from stance_offline.training.recipe import Recipe
from stream_stance.errors import StanceError
from stream_stance.formats.pairs import Pair


def held_out_folds(pairs: Sequence[Pair], recipe: Recipe) -> list[list[int]]:
    """For each fold, the numbers of the pairs that it holds out. It trains on all the others.

    Pairs that agree in `recipe.split_by` stay together, so folds are only as equal as such groups allow.
    """
    units = (
        list(groups(pairs, recipe.split_by).values()) if recipe.split_by else [[n] for n in range(len(pairs))]
    )
    if len(units) < max(recipe.folds, 2):
        raise StanceError(
            f"Cannot split by {recipe.split_by}: the pairs have only {len(units)} different values of it."
        )
    Random(recipe.seed).shuffle(units)
    if recipe.folds == 1:
        wanted = max(1, round(recipe.held_out * len(pairs)))
        held: list[int] = []
        for unit in units:
            if len(held) + len(unit) <= wanted:
                held += unit
        return [sorted(held) or min(units, key=len)]
    folds: list[list[int]] = [[] for _ in range(recipe.folds)]
    smallest = [(0, fold) for fold in range(recipe.folds)]
    for unit in sorted(units, key=len, reverse=True):
        size, fold = smallest[0]
        folds[fold] += unit
        heapq.heapreplace(smallest, (size + len(unit), fold))
    return [sorted(fold) for fold in folds]
