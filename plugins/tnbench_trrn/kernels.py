"""TRRN's recurrence and its gradient on the CPU, for one block of nodes at a time.

A block's work stays in the processor's cache. The forward pass stores only the states; the backward pass computes
each step again from its state, which is quicker than reading the intermediate values back from memory.
"""

from typing import Any, NamedTuple

from tnbench_trrn import activations, loops
from tnbench_trrn.loops import TWO, add_outer, add_product, clear, fill, kernel, loop


class Weights(NamedTuple):
    """Matrices, with each bias as one column. `fused.folded` says how they follow from the cell's."""

    given: Any
    given_bias: Any
    policy: Any
    logit: Any
    query: Any
    merge: Any
    hidden: Any
    hidden_bias: Any
    output: Any
    output_bias: Any
    gain: Any
    shift: Any
    gates: Any


class Values(NamedTuple):
    """One step's intermediate values, or their gradients. `fused.scratch` gives their shapes."""

    given: Any
    policy: Any
    logits: Any
    routers: Any  # two rows: the decisions, and the softmax that stands in for them in the gradient
    slots: Any
    queries: Any
    shares: Any
    attended: Any
    read: Any
    updated: Any
    hidden: Any
    normal: Any
    moments: Any  # two rows of scratch space; after `_normalise`, the second is 1 / the standard deviation
    gates: Any


@kernel
def step(
    weights: Any, factors: Any, offsets: Any, before: Any, routing: int, size: int, values: Any, after: Any
) -> None:
    """`cell.Cell.forward`. A state is (2, rows, columns): the memories, and the outputs.

    `weights` and `values` arrive as plain tuples, since numba takes longer to inspect a named one than to run this.
    """
    w, v = Weights(*weights), Values(*values)
    memories, outputs, nodes = before[0], before[1], factors.shape[1]
    (rows, width), slots = memories.shape, len(v.slots)
    fill(v.given, w.given_bias)
    add_product(w.given, factors, v.given)

    if routing != activations.ALL:  # Eq. 2
        loops.repeat(v.given[3 * rows :], 0, nodes, v.policy)
        add_product(w.policy, memories, v.policy)
        loops.relu(v.policy)
        clear(v.logits)
        add_product(w.logit, v.policy, v.logits)
    activations.route(v.logits[0], offsets, routing, nodes, v.routers)

    for s in range(slots - 2):  # Eq. 6-9
        loops.repeat(memories, s * nodes, nodes, v.slots[s])
    for s in range(2):
        loops.repeat(factors[s * rows :], 0, nodes, v.slots[slots - 2 + s])
    clear(v.queries)
    add_product(w.query, memories, v.queries)
    clear(v.attended)
    for head in range(len(v.shares)):
        shares, part = v.shares[head], slice(head * rows, (head + 1) * rows)
        clear(shares)
        for s in range(slots):
            loops.add_dots(v.queries[part], v.slots[s], shares[s])
        activations.softmax(shares, v.moments)
        for s in range(slots):
            loops.add_scaled(shares[s], v.slots[s], v.attended[part])
    clear(v.read)
    add_product(w.merge, v.attended, v.read)
    read, updated, active = v.read, v.updated, v.routers[0]
    for i in range(rows):  # Eq. 10
        for n in range(width):
            read[i, n] -= memories[i, n]
            updated[i, n] = TWO * memories[i, n] + active[n] * read[i, n]

    fill(v.hidden, w.hidden_bias)  # psi of Eq. 13
    add_product(w.hidden, updated, v.hidden)
    loops.relu(v.hidden)
    fill(v.normal, w.output_bias)
    add_product(w.output, v.hidden, v.normal)
    activations.normalise(v.normal[:size], v.moments)

    loops.repeat(v.given, 0, nodes, v.gates)
    add_product(w.gates, outputs, v.gates)
    activations.gate(v.gates, v.normal, w.gain, w.shift, memories, after)


@loop
def _layer_back(transposed: Any, inputs: Any, gradient: Any, by_inputs: Any, by_weight: Any) -> None:
    add_outer(gradient, inputs, by_weight)
    add_product(transposed, gradient, by_inputs)


@kernel
def step_back(
    turned: Any,
    factors: Any,
    states: Any,
    routing: int,
    size: int,
    values: Any,
    gradients: Any,
    by_weights: Any,
    by_values: Any,
) -> None:
    """The gradient of the `step` that has just filled `values`, from the weights with their matrices `turned`.

    `gradients` are those of the later of the two `states`, which becomes that of the earlier; of the routers'
    decisions, which becomes that of their offsets; and of the factors, to which it adds.
    """
    w, v, dw, dv = Weights(*turned), Values(*values), Weights(*by_weights), Values(*by_values)
    by_state, by_routers, by_factors = gradients
    memories, outputs, by_memories, nodes = states[0, 0], states[0, 1], by_state[0], factors.shape[1]
    (rows, width), slots = memories.shape, len(v.slots)
    activations.gate_back(w, v, memories, states[1], by_state, dw, dv)
    clear(by_state[1])
    _layer_back(w.gates, outputs, dv.gates, by_state[1], dw.gates)
    clear(dv.given)
    loops.add_repeats(dv.gates, 0, nodes, dv.given)

    activations.normalise_back(v.normal[:size], v.moments[1], dv.normal[:size], dv.moments)
    loops.add_sums(dv.normal, dw.output_bias)
    clear(dv.hidden)
    _layer_back(w.output, v.hidden, dv.normal, dv.hidden, dw.output)
    loops.mask(v.hidden, dv.hidden)
    loops.add_sums(dv.hidden, dw.hidden_bias)
    clear(dv.updated)
    _layer_back(w.hidden, v.updated, dv.hidden, dv.updated, dw.hidden)

    loops.add_dots(dv.updated, v.read, by_routers)
    by_read, by_updated, active = dv.read, dv.updated, v.routers[0]
    for i in range(rows):
        for n in range(width):
            by_read[i, n] = active[n] * by_updated[i, n]
            by_memories[i, n] += (TWO - active[n]) * by_updated[i, n]
    clear(dv.attended)
    _layer_back(w.merge, v.attended, by_read, dv.attended, dw.merge)
    clear(dv.queries)
    for s in range(slots):
        clear(dv.slots[s])
    for head in range(len(v.shares)):
        shares, by_shares, part = v.shares[head], dv.shares[head], slice(head * rows, (head + 1) * rows)
        clear(by_shares)
        for s in range(slots):
            loops.add_dots(dv.attended[part], v.slots[s], by_shares[s])
        activations.softmax_back(shares, by_shares, dv.moments[0])
        for s in range(slots):
            loops.add_scaled(by_shares[s], v.slots[s], dv.queries[part])
            loops.add_scaled(by_shares[s], v.queries[part], dv.slots[s])
            loops.add_scaled(shares[s], dv.attended[part], dv.slots[s])
    _layer_back(w.query, memories, dv.queries, by_memories, dw.query)
    for s in range(slots - 2):
        loops.add_repeats(dv.slots[s], s * nodes, nodes, by_memories)
    for s in range(2):
        loops.add_repeats(dv.slots[slots - 2 + s], 0, nodes, by_factors[s * rows :])

    if routing != activations.ALL:
        activations.route_back(v.routers, by_routers, routing, nodes, dv.logits[0])
        clear(dv.policy)
        _layer_back(w.logit, v.policy, dv.logits, dv.policy, dw.logit)
        loops.mask(v.policy, dv.policy)
        _layer_back(w.policy, memories, dv.policy, by_memories, dw.policy)
        loops.add_repeats(dv.policy, 0, nodes, dv.given[3 * rows :])
        for n in range(width):
            by_routers[n] = dv.logits[0, n]
    loops.add_sums(dv.given, dw.given_bias)
    _layer_back(w.given, factors, dv.given, by_factors, dw.given)
