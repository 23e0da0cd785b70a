"""The checks of encoders and link predictors: they read the past, all of it, and nothing later."""

import copy

import numpy as np

from tnbench.arrays import Floats
from tnbench.checks.networks import diverging, unpredictable
from tnbench.checks.trials import LinkTrial, Trial
from tnbench.checks.verdicts import CheckFailed, require_close
from tnbench.encoders import probe
from tnbench.interfaces import Dataset, Examples
from tnbench.network import Network
from tnbench.tasks.link_prediction import LinkPrediction
from tnbench.tasks.metrics import auc
from tnbench.tasks.negatives import as_pairs, link_keys, non_links
from tnbench.tasks.ranking import ask_rows

STEP = 3
CLAIRVOYANT = 0.95
"""An AUC on random future links. Parameters may be learned from all steps, which gives some way above 0.5."""
ONLY_THE_PAST = (
    "In predict(past, pairs), read snapshots and attributes from `past` only. The network given to fit_links "
    "may hold the very step that is asked about: learn parameters from it, but keep none of its links."
)


def causal_encoder(trial: Trial) -> None:
    """Encoding the first steps gives the first steps of the encoding, whatever follows them."""
    network, nodes = trial.network, np.arange(trial.network.nodes)
    others = {"are left out": network.until(STEP), "are replaced": diverging(network, STEP)}
    whole = probe(trial.predictor, network)
    assert whole
    expected = whole.embeddings(nodes)
    if expected.shape[:2] != (network.steps, network.nodes):
        raise CheckFailed(
            f"the embeddings have shape {expected.shape} on {network.steps} steps of {network.nodes} nodes",
            "Return (steps, len(nodes), size) from the encoder's forward(graph, nodes).",
        )
    require_close(
        whole.embeddings(nodes, last=True)[0],
        expected[-1],
        "between forward and last_step",
        "Return forward's last step from last_step, or remove that method.",
    )
    for change, other in others.items():
        part = probe(trial.predictor, other)
        assert part
        require_close(
            part.embeddings(nodes)[:STEP].swapaxes(0, 1),
            expected[:STEP].swapaxes(0, 1),
            f"in the embeddings of the first {STEP} steps, when the later steps {change}",
            "Let a step's embedding depend on no later step: run recurrences forwards only, mask attention over "
            "time, and take no mean or norm across steps. Read the data from forward's own `graph`.",
        )


def causal_predictor(trial: LinkTrial) -> None:
    """As in link prediction, the model is fitted on all steps and then asked about an earlier one."""
    fold = LinkPrediction().fold(Dataset(unpredictable(trial.network, seed=0)), 0, 0)
    handed, examples = copy.deepcopy((fold.network, Examples(fold.train, fold.valid, fold.unknown)))
    predictor = trial.fit((handed, examples))

    links = [link_keys(fold.network, step) for step in range(fold.network.steps)]
    others = non_links(fold.network, np.unique(np.concatenate(links)), 300, "causal")
    keys = np.union1d(others, np.setdiff1d(np.concatenate(links[STEP:]), np.concatenate(links[:STEP])))

    def ask(steps: int) -> Floats:
        past = copy.deepcopy(fold.network.until(steps))
        return trial.answer(predictor, as_pairs(past, keys), past).copy()

    answers = ask(STEP)
    for step in range(STEP, fold.network.steps):
        linked = np.isin(keys, links[step])
        compared = linked | np.isin(keys, others)
        if (score := auc(linked[compared], answers[compared])) > CLAIRVOYANT:
            raise CheckFailed(
                f"given steps 0 to {STEP - 1}, it knows the random links of step {step} (AUC {score:.2f})",
                ONLY_THE_PAST,
            )
    ask(fold.network.steps)
    require_close(
        ask(STEP), answers, "once it has been shown a longer past", "Carry nothing from one call to the next."
    )
    _overwrite(handed, diverging(fold.network, STEP))
    require_close(ask(STEP), answers, "when later steps of the fitted network are replaced", ONLY_THE_PAST)


def _overwrite(network: Network, other: Network) -> None:
    """Changes the network in place, so that a predictor that has kept it sees `other`."""
    for snapshot, replacement in zip(network.snapshots, other.snapshots, strict=True):
        vars(snapshot).update(vars(replacement))
    state = network.__getstate__() | {"attributes": other.attributes}
    vars(network).clear()
    network.__setstate__(state)


def latest_step(trial: LinkTrial) -> None:
    """Forecasting hands over the latest step only after fitting. A model that gives all pairs one score passes."""
    answers, other = trial.answers, diverging(trial.past, trial.past.steps - 1)
    changed = trial.answer(trial.predictor, trial.questions.copy(), other)
    if np.ptp(answers) and np.array_equal(changed, answers):
        raise CheckFailed(
            "the answers stay the same when the last snapshot of the past is replaced",
            "Compute scores from `past` inside predict(past, pairs). It has a step that fit_links never saw.",
        )


def rows(trial: LinkTrial) -> None:
    """``rows(past, sources)`` is a quicker way to the same probabilities."""
    answers = trial.answers
    for ends in [trial.questions] if trial.past.directed else [trial.questions, trial.questions[:, ::-1]]:
        sources, place = np.unique(ends[:, 0], return_inverse=True)
        require_close(
            ask_rows(trial.predictor, trial.past, sources)[place, ends[:, 1]],
            answers,
            "when they are asked as whole rows",
            "Make rows(past, sources)[i, j] the probability of the pair (sources[i], j), the same from both "
            "ends of an undirected link, or leave `rows` out.",
        )
