"""Stacking: ensemble members whose predictions ignore a node's own label, and the learner that weighs them."""

import numpy as np
from scipy import optimize, special

from tnbench import Floats, Labelled
from tnbench.graphs import eigenvectors

_MATRIX_PENALTY = 100.0
_PENALTIES = np.logspace(-4, 2, 7)
"""Relative to the mean variance along an axis, times the number of labelled nodes."""


def ridge_member(table: Floats, known: Labelled) -> Floats:
    """Ridge regression on the one-hot labels, with the penalty that is best when leaving one out.

    A labelled node gets the prediction of the regression that leaves it out.
    """
    targets = np.eye(known.classes, dtype=np.float32)[known.labels] - np.float32(1 / known.classes)
    table = np.column_stack([table, np.full(len(table), np.sqrt(np.square(table).mean()) + 1e-6, np.float32)])
    rows = table[known.nodes]
    values, axes = eigenvectors(rows.T @ rows)
    values, axes = values.clip(0).astype(np.float32), axes.astype(np.float32)
    turned = rows @ axes
    moments, squares = turned.T @ targets, np.square(turned)

    def fit(penalty: float) -> tuple[Floats, Floats]:
        inverse = 1 / (values + np.float32(penalty * values.mean()))
        weights, leverage = inverse[:, None] * moments, (squares @ inverse)[:, None]
        return weights, (turned @ weights - leverage * targets) / np.maximum(1 - leverage, 1e-6)

    weights, left_out = min(map(fit, _PENALTIES), key=lambda result: np.square(result[1] - targets).sum())
    member: Floats = table @ (axes @ weights)
    member[known.nodes] = left_out
    return member


def weigh(members: Floats, known: Labelled) -> Floats:
    """Class probabilities from the `members`' predictions (nodes, classes, count).

    It learns one weight for each member and one bias for each class, few enough for a handful of labels. No weight
    is negative: leaving a label out tilts an uninformed member against that label, and a negative weight would read
    the label from the tilt. The last member also gets a matrix from classes to classes, for networks in which
    unlike nodes link.
    """
    members = members - members.mean(axis=1, keepdims=True)
    members = members / (np.sqrt(np.square(members).mean(axis=(0, 1))) + 1e-9)
    rows, count, classes = members[known.nodes].astype(np.float64), members.shape[-1], known.classes
    targets = np.eye(classes)[known.labels]
    penalties = np.r_[np.ones(count + classes), np.full(classes**2, _MATRIX_PENALTY)]

    def logits(theta: Floats, of: Floats) -> Floats:
        weights, biases, matrix = np.split(theta, [count, count + classes])
        values: Floats = of @ weights + biases + of[:, :, -1] @ matrix.reshape(classes, classes)
        return values

    def loss(theta: Floats) -> tuple[float, Floats]:
        logs = special.log_softmax(logits(theta, rows), axis=1)
        errors = np.exp(logs) - targets
        gradient = np.r_[
            np.tensordot(errors, rows, 2), errors.sum(axis=0), (rows[:, :, -1].T @ errors).ravel()
        ]
        value = penalties @ np.square(theta) / 2 - np.vdot(targets, logs)
        return value / len(rows), (gradient + penalties * theta) / len(rows)

    bounds = [(0, None)] * count + [(None, None)] * (len(penalties) - count)
    theta = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-7).x
    probabilities: Floats = special.softmax(logits(theta, members), axis=1)
    return probabilities
