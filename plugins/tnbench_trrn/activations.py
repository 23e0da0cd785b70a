"""The fused recurrence's routers, softmax, normalisation and gates, each with its gradient."""

from typing import Any

import numpy as np

from tnbench_trrn import loops
from tnbench_trrn.loops import ONE, TWO, ZERO, clear, loop

ALL, LEARNED, TOP_HALF = range(3)
EPSILON = np.float32(1e-5)
"""Of torch's layer normalisation."""


@loop
def route(logits: Any, offsets: Any, routing: int, nodes: int, routers: Any) -> None:
    """Eq. 4-5."""
    active, soft, width = routers[0], routers[1], len(logits)
    for n in range(width):
        logits[n] += offsets[n]
        active[n] = ONE if routing == ALL or logits[n] > 0 else ZERO
        soft[n] = loops.sigmoid(logits[n])
    for n in range(width if routing == TOP_HALF else 0):
        ahead, total = 0, ZERO
        for other in range(n % nodes, width, nodes):
            ahead += logits[other] > logits[n] or (logits[other] == logits[n] and other < n)
            total += loops.exp(logits[other] - logits[n])
        active[n], soft[n] = ahead < max(1, width // nodes // 2), ONE / total


@loop
def route_back(routers: Any, by_active: Any, routing: int, nodes: int, by_logits: Any) -> None:
    soft, width = routers[1], len(by_logits)
    for n in range(width):
        by_logits[n] = by_active[n] * soft[n] * (ONE - soft[n])
    for n in range(width if routing == TOP_HALF else 0):
        mean = ZERO
        for other in range(n % nodes, width, nodes):
            mean += soft[other] * by_active[other]
        by_logits[n] = soft[n] * (by_active[n] - mean)


@loop
def softmax(shares: Any, scratch: Any) -> None:
    highest, total = scratch[0], scratch[1]
    for n in range(len(total)):
        highest[n], total[n] = shares[0, n], 0
    for s in range(len(shares)):
        for n in range(len(total)):
            highest[n] = max(highest[n], shares[s, n])
    for s in range(len(shares)):
        for n in range(len(total)):
            shares[s, n] = loops.exp(shares[s, n] - highest[n])
            total[n] += shares[s, n]
    for s in range(len(shares)):
        for n in range(len(total)):
            shares[s, n] /= total[n]


@loop
def softmax_back(shares: Any, gradient: Any, mean: Any) -> None:
    for n in range(len(mean)):
        mean[n] = 0
    for s in range(len(shares)):
        for n in range(len(mean)):
            mean[n] += shares[s, n] * gradient[s, n]
    for s in range(len(shares)):
        for n in range(len(mean)):
            gradient[s, n] = shares[s, n] * (gradient[s, n] - mean[n])


@loop
def normalise(x: Any, moments: Any) -> None:
    mean, scale, share = moments[0], moments[1], ONE / np.float32(len(x))
    clear(moments)
    for i in range(len(x)):
        for n in range(len(mean)):
            mean[n] += share * x[i, n]
    for i in range(len(x)):
        for n in range(len(mean)):
            x[i, n] -= mean[n]
            scale[n] += share * x[i, n] * x[i, n]
    for n in range(len(mean)):
        scale[n] = ONE / np.sqrt(scale[n] + EPSILON)
    for i in range(len(x)):
        for n in range(len(mean)):
            x[i, n] *= scale[n]


@loop
def normalise_back(normal: Any, scale: Any, gradient: Any, moments: Any) -> None:
    mean, slope, share = moments[0], moments[1], ONE / np.float32(len(normal))
    clear(moments)
    for i in range(len(normal)):
        for n in range(len(mean)):
            mean[n] += share * gradient[i, n]
            slope[n] += share * gradient[i, n] * normal[i, n]
    for i in range(len(normal)):
        for n in range(len(mean)):
            gradient[i, n] = scale[n] * (gradient[i, n] - mean[n] - slope[n] * normal[i, n])


@loop
def gate(gates: Any, normal: Any, gain: Any, shift: Any, memories: Any, after: Any) -> None:
    """Eq. 12-14. `after` gets the new memories and the outputs."""
    rows, width = memories.shape
    for i in range(len(gates)):
        for n in range(width):
            gates[i, n] = loops.sigmoid(gates[i, n])
    for i in range(rows):
        a, b = gain[i, 0], shift[i, 0]
        for n in range(width):
            memory = gates[i, n] * memories[i, n] + gates[rows + i, n] * (a * normal[i, n] + b)
            after[0, i, n] = memory
            after[1, i, n] = gates[2 * rows + i, n] * (TWO * loops.sigmoid(TWO * memory) - ONE)  # tanh


@loop
def gate_back(w: Any, v: Any, memories: Any, after: Any, by_state: Any, dw: Any, dv: Any) -> None:
    """From the gradient of the state `after`, to those of the gates' inputs, the candidate and the old memories."""
    (rows, width), gates, normal, by_gates, by_normal = memories.shape, v.gates, v.normal, dv.gates, dv.normal
    for i in range(rows):
        a, b, by_gain, by_shift = w.gain[i, 0], w.shift[i, 0], ZERO, ZERO
        for n in range(width):
            emit, tanh = gates[2 * rows + i, n], TWO * loops.sigmoid(TWO * after[0, i, n]) - ONE
            by_gates[2 * rows + i, n] = by_state[1, i, n] * tanh * emit * (ONE - emit)
            by_state[0, i, n] += by_state[1, i, n] * emit * (ONE - tanh * tanh)
        for n in range(width):
            forget, admit, by_memory = gates[i, n], gates[rows + i, n], by_state[0, i, n]
            by_gates[i, n] = by_memory * memories[i, n] * forget * (ONE - forget)
            by_gates[rows + i, n] = by_memory * (a * normal[i, n] + b) * admit * (ONE - admit)
        for n in range(width):
            by_candidate = by_state[0, i, n] * gates[rows + i, n]
            by_gain, by_shift = by_gain + by_candidate * normal[i, n], by_shift + by_candidate
            by_normal[i, n] = a * by_candidate
            by_state[0, i, n] *= gates[i, n]
        dw.gain[i, 0] += by_gain
        dw.shift[i, 0] += by_shift
