"""Scores one bucket of the polarization series."""

from collections import Counter
from collections.abc import Iterable, Sequence

from stream_stance.observations import JudgedQuote
from stream_stance.signals.polarization import Labels, measure_with_sums
from stream_stance.signals.series import Bucket, Structure


def score_bucket(
    start: int,
    end: int,
    quotes: Sequence[JudgedQuote],
    labels: Labels,
    structure: Structure,
    gaps: Iterable[tuple[int, int]] = (),
) -> Bucket:
    """If several models judged the quotes, only the one that judged most is counted."""
    models = Counter(quote.model for quote in quotes if quote.model)
    model = next((name for name, _ in models.most_common(1)), "")
    kept = [quote for quote in quotes if quote.model in (model, "")]
    measures, own, other = measure_with_sums(kept, labels)
    missed, reached = 0, start
    for first, last in sorted(gaps):
        if (until := min(last, end)) > (since := max(first, reached)):
            missed, reached = missed + until - since, until
    return Bucket(
        time=start,
        end=end,
        model=model,
        measures=measures,
        structure=structure,
        collected=1 - missed / (end - start),
        set_aside=len(quotes) - len(kept),
        own=own,
        other=other,
    )
