"""What the classical node models share."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from tnbench import Floats, Ints, Labelled, Network, learned

FEWEST, MOST, FOR_EACH_LINK = 2**16, 2**19, 2
"""How many pairs of a node and a step get derived attributes."""


def class_shares(known: Labelled) -> Floats:
    return np.bincount(known.labels, minlength=known.classes) / len(known.labels)


def affordable_steps(network: Network) -> Ints:
    """The steps whose attributes a model reads: all, or evenly spaced ones where deriving all would dwarf the links."""
    count = network.steps
    if network.attributes is None:
        count = min(count, max(1, np.clip(FOR_EACH_LINK * network.edges, FEWEST, MOST) // network.nodes))
    return np.arange(1, count + 1) * network.steps // count - 1


def fit_logistic(
    rows: Floats, train: Labelled, valid_rows: Floats, valid: Labelled, penalties: Sequence[float]
) -> Callable[[Floats], Floats]:
    """Logistic regression, down the falling `penalties` for as long as the validation loss improves."""
    from sklearn.linear_model import LogisticRegression

    if len(np.unique(train.labels)) < 2:
        return lambda asked: np.tile(class_shares(train), (len(asked), 1))
    learner = LogisticRegression(max_iter=200, tol=1e-3, warm_start=True)

    def probabilities(asked: Floats) -> Floats:
        every_class = np.zeros((len(asked), train.classes))  # a rare class may have no training node
        every_class[:, learner.classes_] = learner.predict_proba(asked)
        return every_class

    def best() -> dict[str, Floats]:
        weights, least = {}, np.inf
        for penalty in penalties:
            # The warnings are of slow convergence, or of many classes.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                # The same objective as C = 1 / penalty, a parameter that scikit-learn means to retire.
                learner.fit(rows, train.labels, np.full(len(rows), 1 / penalty))
            truth = probabilities(valid_rows)[np.arange(len(valid_rows)), valid.labels]
            if (loss := -np.log(truth + 1e-9).mean()) > least:
                break
            weights = {name: getattr(learner, name).copy("K") for name in ("coef_", "intercept_", "classes_")}
            least = loss
        return weights

    learner.coef_, learner.intercept_, learner.classes_ = learned("weights", best).values()
    return probabilities
