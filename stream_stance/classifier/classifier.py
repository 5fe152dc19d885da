"""The classifier that the pipeline calls."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from stream_stance.classifier.calibration import LABELS, Judgment, Logits
from stream_stance.classifier.cores import usable_cores
from stream_stance.classifier.manifest import GRAPH, MANIFEST, TOKENIZER, ClaimFirst, HeldOut, read_manifest
from stream_stance.errors import StanceError
from stream_stance.text import clean, is_wordless

BUNDLED = Path(__file__).parent / "bundled"
CACHE_BYTES = 128 * 2**20


class Classifier:
    """Judges (claim, text) pairs with a model folder, by default the bundled one.

    A pair's answer does not depend on the other pairs in a call, on the number of threads, or on what is
    cached. Calls from several threads are safe, and take turns. Raises StanceError for a broken folder.
    """

    def __init__(
        self, folder: Path | None = None, threads: int | None = None, cache_bytes: int = CACHE_BYTES
    ) -> None:
        # Imported here, so that commands which only name this package's types start without them.
        from tokenizers import Tokenizer

        from stream_stance.classifier.claim_first import ClaimFirstReader
        from stream_stance.classifier.runtime import Runtime
        from stream_stance.classifier.whole_pair import WholePairReader

        folder = folder or BUNDLED
        self.manifest = read_manifest(folder)
        self.id = f"{self.manifest.name}-{_fingerprint(folder)}"
        self._turn = threading.Lock()
        self._reader: ClaimFirstReader | WholePairReader
        reading = self.manifest.reading
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            runtime = Runtime(folder / GRAPH, threads or usable_cores())
            if isinstance(reading, ClaimFirst):
                self._reader = ClaimFirstReader(runtime, tokenizer, reading, cache_bytes)
            else:
                self._reader = WholePairReader(runtime, tokenizer, reading)
            self._reader.read([("a", "a")])  # files that do not belong together fail here, not in mid-run
        except Exception as error:  # both libraries raise bare Exceptions
            cause = str(error).strip().partition("\n")[0]
            raise StanceError(f"The model in {folder} is broken: export it again. ({cause})") from error

    @property
    def held_out(self) -> HeldOut | None:
        """Sensitivity and specificity with their counts, if the model was exported with labelled pairs."""
        return self.manifest.held_out

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Judgment]:
        """One judgment for each pair of raw texts. Without words on both sides it is unclear, at 0.5."""
        return self.manifest.calibration.judge(self.logits(pairs))

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Logits:
        """Uncalibrated scores in the order of `LABELS`. A pair that cannot be read gets zeros."""

        @cache
        def words(text: str) -> str:
            cleaned = clean(text)
            return "" if is_wordless(cleaned) else cleaned

        cleaned = [(words(claim), words(text)) for claim, text in pairs]
        distinct = {pair: n for n, pair in enumerate(dict.fromkeys(filter(all, cleaned)))}
        with self._turn:
            logits = self._reader.read(list(distinct))
        unread = np.zeros((1, len(LABELS)), np.float32)
        return np.concatenate([logits, unread])[[distinct.get(pair, -1) for pair in cleaned]]


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (MANIFEST, TOKENIZER, GRAPH):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:8]
