"""From scores to ranking metrics. A tie gets its expectation over all the orders that could break it."""

import numpy as np
from scipy.special import digamma

from tnbench.core.arrays import Floats, Ints
from tnbench.core.compiling import jit

HITS = 10


@jit()
def count_above(scores: Floats, rows: Ints, own: Floats) -> Ints:
    """(queries, 2): how many scores in each query's row are above its `own`, and how many equal it."""
    counts = np.empty((len(rows), 2), np.int64)
    for query in range(len(rows)):
        row, score = scores[rows[query]], own[query]
        above = tied = np.int32(0)
        for column in range(len(row)):
            # Counters as narrow as the scores fill the vector registers.
            above = np.int32(above + (row[column] > score))
            tied = np.int32(tied + (row[column] == score))
        counts[query, 0], counts[query, 1] = above, tied
    return counts


def rank_outcomes(counts: Ints) -> dict[str, Floats]:
    """Each query's reciprocal rank and hit. Its rank is uniform on ``above + 1`` to ``above + tied + 1``."""
    above, places = counts[:, 0], counts[:, 1] + 1
    reciprocal = 1 / (above + 1)
    tied = places > 1
    reciprocal[tied] = (digamma((above + places + 1)[tied]) - digamma(above[tied] + 1)) / places[tied]
    hits = np.clip((HITS - above) / places, 0, 1)
    return {"mrr": reciprocal, f"hits@{HITS}": hits}


def rank_metrics(counts: Ints) -> dict[str, float]:
    return {name: float(outcomes.mean()) for name, outcomes in rank_outcomes(counts).items()}
