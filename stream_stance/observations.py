"""What analysis reads: judged quotes and follower-leader weights.

Times are Unix seconds. A follower is a 64-bit keyed hash of the account's id, so it differs from one store
to the next, and no result may depend on its value or order. A leader is a small number that is never reused.
"""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from stream_stance.events import Stance


class JudgedQuote(Struct, frozen=True, gc=False):
    """A counted quote of a leader. `key` and `claim` are 64-bit hashes of `id` and `ref_id`."""

    key: int
    time: int
    follower: int
    leader: int
    claim: int
    stance: Stance
    p_favor: float | None  # None if no model read it
    model: str  # a model's id, "given" for a stance that came with the event, "" if nobody judged it
    id: str
    ref_id: str
    text: str  # as posted, not cleaned


@dataclass(frozen=True)
class Weights:
    """Counts as matrices: row r is `followers[r]`, column c is leader number c. Some may be empty."""

    followers: NDArray[np.uint64]
    reposts: csr_array
    favor: csr_array
    against: csr_array
