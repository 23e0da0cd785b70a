"""The compiled loops against plain sums over the list of earlier events."""

import numpy as np
import pytest
from scipy.stats import rankdata

from tests.streams import dataset_of, noise, rows_of, scores_of, task
from tnbench.registry.components import choose
from tnbench_simple.events import described, features, samples
from tnbench_simple.events.described import Described

NODES = 25
DATA = noise(900, NODES, 300)
ROWS = rows_of(DATA.events)


def steps_back(rows, u, v):
    steps = sorted({t for a, _, t in rows if a == u}, reverse=True)
    return [steps.index(t) for t in {t for a, b, t in rows if (a, b) == (u, v)}]


def recency(rows, u, v, t, span):
    return (
        (1, sum(0.75**age for age in ages)) if (ages := steps_back(rows, u, v)) else (0, last(rows, None, v))
    )


def last(rows, u, v):
    return max((t for a, b, t in rows if u in (None, a) and b == v), default=-np.inf)


def popularity(rows, u, v, t, span):
    return sum(0.5 ** (sum(later >= then for _, _, later in rows) / 20) for _, b, then in rows if b == v)


PLAIN = {
    "edgebank": lambda rows, u, v, t, span: bool(steps_back(rows, u, v)),
    "edgebank:memory=3": lambda rows, u, v, t, span: min(steps_back(rows, u, v), default=3) < 3,
    "edgebank-window": lambda rows, u, v, t, span: last(rows, u, v) >= t - 0.15 * span,
    "recency:decay=0.75": recency,
    "popularity": popularity,
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_heuristic_ranks_as_its_definition_does(name):
    [stream] = task().arguments(DATA, 0)
    forecaster = choose("models", name).instance.fit_events(stream, np.random.default_rng(0))()
    sources, times = np.arange(10), np.arange(10) * 30.0
    found = forecaster.replay(DATA.events, sources, times, np.tile(np.arange(NODES), (10, 1)))
    for u, t, scores in zip(sources, times, found, strict=True):
        rows = [row for row in ROWS if row[2] < t]
        expected = [PLAIN[name](rows, u, v, t, np.ptp(stream.train.times)) for v in range(NODES)]
        assert rankdata(scores, "min").tolist() == [1 + sorted(expected).index(each) for each in expected]


def test_recency_tells_apart_partners_of_long_ago():
    events = dataset_of([0] * 3000, [1, 2] + [3] * 2998, range(3000), 5).events
    forecaster = choose("models", "recency").instance.fit_events(*task().arguments(DATA, 0), None)()
    forecaster.observe(events)
    assert np.argsort(-forecaster(0, 3000.0, np.arange(1, 5))).tolist() == [2, 1, 0, 3]


def test_edgebank_s_memory_also_counts_under_a_published_protocol():
    short, long, unlimited = (
        scores_of(f"edgebank:memory={memory}", DATA, "protocol=tgb").values for memory in (2, 1000, "none")
    )
    assert short != long == unlimited


def test_features_follow_their_definitions(monkeypatch):
    monkeypatch.setattr(described, "BATCH", 7)  # so that a question's targets are cut into several calls
    rows, parts = list(dict.fromkeys(ROWS)), []
    forecaster = Described(NODES, 2.0, 0, lambda columns: parts.append(columns) or columns[0])
    forecaster.replay(DATA.events, np.array([3]), np.array([300.0]), np.arange(NODES)[None])
    columns = np.exp(np.hstack(parts))
    for v in range(NODES):
        sent, back = (sum((a, b) == pair for a, b, _ in rows) for pair in [(3, v), (v, 3)])
        expected = {
            features.OF_SOURCE + 2: (300 - last(rows, None, v)) / 2,
            features.OF_SOURCE + 8: len({a for a, b, _ in rows if b == v}) + 0.5,
            features.PRIOR: sum(np.exp(-age / 2) for age in steps_back(rows, 3, v)),
            features.PRIOR + 4: min((300 - last(rows, v, 3)) / 2, features.NEVER),
            features.PRIOR + 6: sent + 0.1,
            features.PRIOR + 7: back + 0.1,
        }
        assert columns[list(expected), v] == pytest.approx(list(expected.values()), rel=0.07, abs=1e-5)


def test_the_sampled_targets_stand_for_all_the_others():
    events = noise(3000, 400, 10**6).events
    loss = samples.draw_sample(Described(400, 1.0, 0), events, 0, np.random.default_rng(0))[1]
    assert loss.negative_weights.sum() / len(loss.link_groups) == pytest.approx(399, rel=0.02)


def test_boosted_links_learns_replies_which_recency_cannot():
    rng = np.random.default_rng(0)
    first, second, times = (
        rng.integers(30, size=1500),
        rng.integers(30, size=1500),
        rng.uniform(0, 1500, 1500),
    )
    replies = dataset_of(
        np.append(first, second), np.append(second, first), np.append(times, times + 0.5), 30
    )
    assert (
        scores_of("boosted-links:trees=20", replies).values["mrr"]
        > 0.5
        > 0.3
        > scores_of("recency", replies).values["mrr"]
    )


def test_boosted_links_reads_edge_features():
    """A source turns to two targets at once, and then again to the one that was marked."""
    ends = np.random.default_rng(0).integers(300, size=(800, 3))
    columns = ends[:, [0, 0, 0]].ravel(), ends[:, [1, 2, 1]].ravel(), np.arange(2400) // 1.5, 300
    marked, plain = (
        scores_of("boosted-links:trees=20", dataset_of(*columns, features=each)).values["mrr_repeated"]
        for each in (np.tile([1.0, 0, 0], 800)[:, None], None)
    )
    assert marked > 0.95 > 0.9 > plain  # a guess between the two gives 0.75
