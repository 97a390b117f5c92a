"""Work stealing: the offers by which one of HashLife's threads hands nodes to another.

A *worker* is a thread's share of a jump. An *offer* is a batch of nodes of one level, whose results
the worker that made it needs. Any worker may take it, and the one that made it takes it back if no
other has. A worker is *hungry* while it spins with nothing that it can do.

Each worker has two offers. It refills its *standing* offer whenever that is empty. So an offer that
is left alone comes from ever higher levels, and whoever runs out of work finds a large task. The
*extra* offer is filled only while a worker is hungry, which one that waits at a level below every
standing offer can be.
"""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from glife.engine.hashlife.table import Int32s
from glife.system.atomics import compare_and_swap, load_acquire, store_release
from glife.system.compiling import jit_inline

MAX_BATCH_NODES = 128  # The most nodes in one level's batch.
# A smaller batch is not split, as handing nodes over would cost more than it saves.
_MIN_NODES_TO_SPLIT = 4

_OFFERS_PER_WORKER = 2  # The standing one, and then the extra one.
CACHE_LINE_BYTES = 128  # The longest cache line, which is that of Apple's processors.
_CACHE_LINE_INTS = CACHE_LINE_BYTES // 4

# The indices of an offer's fields.
_LEVEL = 0  # The level of its nodes, or one of the two values below.
_SIZE = 1  # The number of its nodes.
_NODES = 2  # Where its nodes start.
_EMPTY = 0
_BEING_TAKEN = -1

# The indices of the signals. Each has a cache line of its own.
STOP = _CACHE_LINE_INTS  # Not 0 once every worker should stop.
HUNGRY_WORKERS = 2 * _CACHE_LINE_INTS  # The number of workers that are hungry.
ACTIVE_WORKERS = 3 * _CACHE_LINE_INTS  # Workers from this number on only finish what they have.


class Offers(NamedTuple):
    """Everything but the hash table that the workers share."""

    batches: Int32s  # The offers, as [offer, field].
    signals: NDArray[np.int32]  # STOP, HUNGRY_WORKERS and ACTIVE_WORKERS.

    @staticmethod
    def allocate(workers: int) -> "Offers":
        """Return empty offers for this many workers."""
        fields = _NODES + MAX_BATCH_NODES // 2 + _CACHE_LINE_INTS
        return Offers(
            batches=np.zeros((_OFFERS_PER_WORKER * workers, fields), np.int32),
            signals=np.zeros(ACTIVE_WORKERS + _CACHE_LINE_INTS, np.int32),
        )

    def withdraw_all(self) -> None:
        """Empty every offer. No worker may be running."""
        self.batches[:, _LEVEL] = _EMPTY


@jit_inline
def offer_half(offers: Offers, worker: int, nodes: Int32s, size: int, level: int) -> int:
    """Offer half of the batch `nodes[:size]` if that is useful, and return the size that is left.

    `worker` is the number of the worker whose batch it is.
    """
    if size < _MIN_NODES_TO_SPLIT or load_acquire(offers.signals, ACTIVE_WORKERS) == 1:
        return size
    offer = offers.batches[_OFFERS_PER_WORKER * worker]
    if load_acquire(offer, _LEVEL) != _EMPTY:
        offer = offers.batches[_OFFERS_PER_WORKER * worker + 1]
        is_wanted = load_acquire(offers.signals, HUNGRY_WORKERS)
        if not is_wanted or load_acquire(offer, _LEVEL) != _EMPTY:
            return size
    offered = size // 2
    kept = size - offered
    for i in range(offered):
        offer[_NODES + i] = nodes[kept + i]
    offer[_SIZE] = offered
    store_release(offer, _LEVEL, level)
    return kept


@jit_inline
def take_offer(
    offers: Offers, worker: int, below_level: int, nodes_by_level: Int32s
) -> tuple[int, int]:
    """Take an offer of a level below `below_level`, trying those of this `worker` first.

    Copy its nodes to their level of `nodes_by_level`, and return that level and their number. Both
    are 0 if there is no such offer.
    """
    count = len(offers.batches)
    for step in range(count):
        number = _OFFERS_PER_WORKER * worker + step
        offer = offers.batches[number if number < count else number - count]
        level = int64(load_acquire(offer, _LEVEL))
        if _EMPTY < level < below_level and compare_and_swap(offer, _LEVEL, level, _BEING_TAKEN):
            size = int64(offer[_SIZE])
            for i in range(size):
                nodes_by_level[level, i] = offer[_NODES + i]
            store_release(offer, _LEVEL, _EMPTY)
            return level, size
    return 0, 0
