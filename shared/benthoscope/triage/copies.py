"""Agents that err together. Counted as independent, they would outvote anyone."""

import numpy as np
from scipy import sparse

from benthoscope.arrays import Bools, Floats
from benthoscope.triage.answers import Answers

_MIN_SHARED = 20
# Cohen's kappa at which models are taken to be alike, agents of unknown kind may be, and must be.
_ALIKE_MODELS, _ALIKE, _THE_SAME = 0.7, 0.85, 0.99


def likeness_of(answers: Answers) -> Floats:
    """For each pair of the panel, from 0 to 1. People are never taken to be alike."""
    panel = answers.panel
    alone, kappa = np.eye(len(panel.agents)), panel.kappa * (panel.telling >= _MIN_SHARED / 2)
    if answers.is_machine is None:
        # Good people agree too. Joining them does no harm where others can tell that they are good.
        alike = np.maximum(kappa >= _ALIKE, alone)
        the_same = np.maximum((kappa >= _THE_SAME) & (panel.telling >= _MIN_SHARED), alone)
        return np.asarray(alike if has_three_voices(answers, alike) else the_same)
    is_machine = answers.is_machine[panel.agents]
    # People are asked where models differ, and so may never see what those get wrong together.
    alike = (kappa >= _ALIKE_MODELS) * np.outer(is_machine, is_machine)
    return np.asarray(
        np.maximum.reduce([alone, alike, _shared_errors(answers, answers.is_machine)])
    )


def has_three_voices(answers: Answers, likeness: Floats) -> bool:
    """It takes that many independent agents to tell who is right."""
    return bool((answers.varies[answers.panel.agents] / likeness.sum(axis=1)).sum() >= 2.5)


def _shared_errors(answers: Answers, is_machine: Bools) -> Floats:
    """How much two machines are wrong together, by the word of people and of gold labels."""
    panel, truth = (
        answers.panel,
        answers.with_known(answers.tally(1.0 * ~is_machine[answers.agents])),
    )
    machines, judged = np.flatnonzero(is_machine[panel.agents]), np.flatnonzero(truth.any(axis=1))
    answered = panel.answered[:, machines].tocsr()[judged].toarray()
    said = (each[:, machines].tocsr()[judged].toarray() for each in panel.said)
    verdicts = truth[judged].argmax(axis=1)
    wrong = answered - sum(own * (verdicts == label)[:, None] for label, own in enumerate(said))
    shared = np.maximum(answered.T @ answered, 1)
    rates = wrong.T @ answered / shared
    spreads = np.sqrt(rates * (1 - rates))
    together = (wrong.T @ wrong / shared - rates * rates.T) / np.maximum(spreads * spreads.T, 1e-6)
    is_beyond_chance = (together > 2 / np.sqrt(shared)) & (shared >= _MIN_SHARED)
    likeness: Floats = np.zeros_like(panel.shared)
    likeness[np.ix_(machines, machines)] = np.minimum(together, 1) * is_beyond_chance
    return likeness


def answer_weights(answers: Answers, likeness: Floats) -> Floats:
    """Those who answer an item share one vote, as far as they are alike."""
    panel, weights = answers.panel, np.ones(len(answers.items))
    others = likeness - np.diag(likeness.diagonal())
    if others.any():
        place = np.full(answers.agent_count, -1)
        place[panel.agents] = np.arange(len(panel.agents))
        own = place[answers.agents] >= 0
        company = (panel.answered @ sparse.csr_array(others)).tocsr()
        weights[own] = 1 / (1 + company[answers.items[own], place[answers.agents[own]]])
    return weights
