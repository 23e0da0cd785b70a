"""Monthly correlations between the returns of S&P 500 stocks, 2005 to 2007."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from tnbench import Count, Dataset, Floats, Network, Sparse
from tnbench.graphs import standardised
from tnbench_datasets import remotes
from tnbench_datasets._events import labelled, node_index
from tnbench_datasets._r import read_r

# The file has no dates. Its last rows are the weekdays of these three years on which the exchange was open.
_CLOSED = {
    2005: "01-17 02-21 03-25 05-30 07-04 09-05 11-24 12-26",
    2006: "01-02 01-16 02-20 04-14 05-29 07-04 09-04 11-23 12-25",
    2007: "01-01 01-02 01-15 02-19 04-06 05-28 07-04 09-03 11-22 12-25",
}
_SPLIT = -0.3
"""Prices are not adjusted for splits, and a one-day fall below this is nearly always one."""
_DAYS = 20


@dataclass(frozen=True)
class SP500:
    """A month's attributes are its first 20 daily returns, standardised across stocks and padded with 0."""

    smoothing: Count = 20
    """Days in the trailing mean of returns that the correlations are taken of; 1 for none."""
    neighbours: Count = 10
    """Each stock keeps its strongest positive correlations."""

    files = remotes.SP500

    def load(self) -> Dataset:
        stocks = read_r(self.files[0].fetch())["stockdata"]
        tickers, sectors, _ = np.asarray(stocks["info"]).reshape(3, -1).tolist()
        nodes = node_index(tickers)
        returns = pd.DataFrame(np.asarray(stocks["data"]), columns=tickers)[nodes].pct_change()
        returns = returns.where(returns >= _SPLIT, 0.0)
        closed = [f"{year}-{day}" for year, days in _CLOSED.items() for day in days.split()]
        months = pd.bdate_range("2005-01-03", "2007-12-31", freq="C", holidays=closed).strftime("%Y-%m")
        raw = returns.to_numpy()[-len(months) :]
        smooth = returns.rolling(self.smoothing, min_periods=1).mean().to_numpy()[-len(months) :]
        times = list(months.unique())
        attributes = np.zeros((len(times), len(nodes), _DAYS))
        for step, month in enumerate(times):
            days = raw[months == month][:_DAYS].T
            attributes[step, :, : days.shape[1]] = standardised(days)
        snapshots = [self._strongest(smooth[months == month].T) for month in times]
        return labelled(
            Network(snapshots, attributes, list(nodes), times), nodes, pd.Series(sectors, tickers)
        )

    def _strongest(self, series: Floats) -> Sparse:
        # Rounded, so that the data's digest does not move with the last bits of a matrix product.
        correlations = np.round(np.asarray(np.corrcoef(series)), 6)
        np.fill_diagonal(correlations, 0)
        weaker = np.argsort(-correlations, axis=1, kind="stable")[:, self.neighbours :]
        np.put_along_axis(correlations, weaker, 0, axis=1)
        return sparse.csr_array(np.maximum(correlations, correlations.T).clip(0))
