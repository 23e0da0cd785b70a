"""The cheap learner behind `logistic`."""

import copy
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from tnbench import Floats, Labelled


def class_shares(known: Labelled) -> Floats:
    return np.bincount(known.labels, minlength=known.classes) / len(known.labels)


def fit_logistic(
    rows: Floats, train: Labelled, valid_rows: Floats, valid: Labelled, penalties: Sequence[float]
) -> Callable[[Floats], Floats]:
    """Logistic regression, down the falling `penalties` for as long as the validation loss improves."""
    from sklearn.linear_model import LogisticRegression

    if len(np.unique(train.labels)) < 2:
        return lambda asked: np.tile(class_shares(train), (len(asked), 1))

    def probabilities(fitted: LogisticRegression, asked: Floats) -> Floats:
        every_class = np.zeros((len(asked), train.classes))  # a rare class may have no training node
        every_class[:, fitted.classes_] = fitted.predict_proba(asked)
        return every_class

    learner, best, least = LogisticRegression(max_iter=200, tol=1e-3, warm_start=True), None, np.inf
    for penalty in penalties:
        with warnings.catch_warnings(
            action="ignore", category=UserWarning
        ):  # slow convergence, or many classes
            # The same objective as C = 1 / penalty, a parameter that scikit-learn means to retire.
            learner.fit(rows, train.labels, np.full(len(rows), 1 / penalty))
        truth = probabilities(learner, valid_rows)[np.arange(len(valid_rows)), valid.labels]
        if (loss := -np.log(truth + 1e-9).mean()) > least:
            break
        best, least = copy.deepcopy(learner), loss
    return lambda asked: probabilities(best, asked)
