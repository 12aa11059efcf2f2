from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.triage import assignment, worth
from benthoscope.triage.answer_matrix import HELD, AnswerMatrix
from benthoscope.triage.answers import Answers
from benthoscope.triage.fusion import fuse, spectral_weights
from benthoscope.triage.simulation import trial


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noisy(rng, truth, accuracy, classes=2):
    wrong = (truth + rng.integers(1, classes, len(truth))) % classes
    return np.where(rng.random(len(truth)) < accuracy, truth, wrong)


def answers_of(rows, classes=2, machines=None, known=None):
    """A row for each agent, with -1 where she gave no answer."""
    cells = np.array(rows)
    agents, items = np.nonzero(cells >= 0)
    known = np.full(cells.shape[1], -1) if known is None else known
    is_machine = None if machines is None else np.isin(np.arange(len(cells)), machines)
    return Answers(items, agents, cells[agents, items], classes, len(cells), is_machine, known)


@pytest.mark.parametrize("classes", [2, 4])
def test_agents_are_measured_without_gold_labels_and_with_gaps(rng, classes):
    truth, accuracies = rng.integers(classes, size=4000), [0.95, 0.85, 0.7, 0.6, 0.6, 0.55]
    rows = [np.where(rng.random(4000) < 0.7, noisy(rng, truth, a, classes), -1) for a in accuracies]
    answers = answers_of(rows, classes)
    skills = np.array(accuracies) - 1 / classes
    assert np.corrcoef(spectral_weights(answers, np.eye(6)), skills)[0, 1] > 0.98
    fused = fuse(answers)
    np.testing.assert_allclose(fused.reliability, accuracies, atol=0.035)
    assert fused.confidence.mean() == pytest.approx((fused.labels == truth).mean(), abs=0.02)


def test_sensitivity_and_specificity_are_told_apart_where_positives_are_rare(rng):
    truth = (rng.random(6000) < 0.03) * 1
    rates = [(0.9, 0.97), (0.6, 0.995), (0.95, 0.8), (0.8, 0.9)]
    fused = fuse(answers_of([noisy(rng, truth, np.where(truth, *pair)) for pair in rates]))
    measured = np.column_stack([fused.sensitivity[:, 1], fused.specificity[:, 1]])
    np.testing.assert_allclose(measured, rates, atol=0.09)
    assert fused.labels[truth == 1].mean() > 0.8 < truth[fused.labels == 1].mean()


@pytest.mark.parametrize("share", [0.5, 0.03])
def test_one_agent_is_believed_and_two_are_unsure_where_they_differ(rng, share):
    truth = (rng.random(600) < share) * 1
    first, second = noisy(rng, truth, 0.98), noisy(rng, truth, 0.98)
    alone, both = fuse(answers_of([first])), fuse(answers_of([first, second]))
    assert (alone.labels == first).all()
    assert alone.confidence[first == 1].max() < 0.95
    agree = first == second
    assert (both.labels == first)[agree].all()
    assert both.confidence[~agree].mean() < both.confidence[agree].mean()


@pytest.mark.parametrize("others", [1, 3])
def test_an_agent_who_always_says_the_same_changes_nothing(rng, others):
    truth = rng.integers(2, size=300)
    rows = [noisy(rng, truth, 0.85) for _ in range(others)]
    fused = fuse(answers_of([*rows, *[np.ones(300, int)] * 4]))
    assert (fused.labels == fuse(answers_of(rows)).labels).all()
    assert fused.reliability[-1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize(("faithfulness", "machines"), [(1, None), (1, range(5)), (0.9, range(5))])
def test_models_that_copy_each_other_do_not_outvote_a_person(rng, people, faithfulness, machines):
    truth = rng.integers(2, size=600)
    original, persons = noisy(rng, truth, 0.72), [noisy(rng, truth, 0.92) for _ in range(people)]
    rows = [noisy(rng, original, faithfulness) for _ in range(5)]
    fused = fuse(answers_of([*rows, *persons], machines=machines))
    assert (fused.labels == truth).mean() >= (persons[0] == truth).mean() - 0.015


def test_independent_models_keep_their_votes(rng):
    truth = rng.integers(2, size=600)
    rows = [
        *(noisy(rng, truth, 0.8) for _ in range(5)),
        *(noisy(rng, truth, 0.85) for _ in range(2)),
    ]
    assert (fuse(answers_of(rows, machines=range(5))).labels == truth).mean() > 0.96


@pytest.mark.parametrize("accuracies", [(0.99, 0.99, 0.7), (0.8, 0.8, 0.8, 0.05, 0.05)])
@pytest.mark.parametrize("machines", [None, ()])
def test_neither_a_poor_agent_nor_two_contrary_ones_win(rng, accuracies, machines):
    truth = rng.integers(2, size=1000)
    fused = fuse(answers_of([noisy(rng, truth, each) for each in accuracies], machines=machines))
    assert (fused.labels == truth).mean() > 0.97


@pytest.mark.parametrize("workers", [3, 30, 600])
def test_work_that_was_only_divided_keeps_its_labels(rng, workers):
    labels = (rng.random(600) < 0.1) * 1
    rows = np.where(np.arange(600) % workers == np.arange(workers)[:, None], labels, -1)
    assert (fuse(answers_of(rows)).labels == labels).all()


def test_models_that_agree_do_not_keep_the_work_from_a_person(rng):
    matrix, truth = AnswerMatrix(400, 2, np.arange(6) < 5), rng.integers(2, size=400)
    original = noisy(rng, truth, 0.72)
    for (agent, item), label in np.ndenumerate([noisy(rng, original, 0.95) for _ in range(5)]):
        matrix.record(agent, item, label, 0.01)
    for _ in range(40):
        matrix.estimate()
        for item in worth.next_items(matrix, 5, 10):
            matrix.record(5, item, truth[item], 1)
    assert (matrix.fusion.labels == truth).mean() > 0.9


def test_gold_labels_are_final_and_show_who_is_right(rng):
    truth = rng.integers(2, size=400)
    known = np.where(np.arange(400) < 60, truth, -1)
    fused = fuse(answers_of([noisy(rng, truth, 0.97), noisy(rng, truth, 0.6)], known=known))
    assert (fused.probabilities[np.arange(60), truth[:60]] == 1).all()
    assert (fused.labels == truth).mean() > 0.95


@settings(max_examples=40)
@given(st.integers(1, 3), st.integers(1, 6), st.integers(0, 10_000))
def test_both_solvers_against_brute_force(agents, items, seed):
    rng = np.random.default_rng(seed)
    values = rng.random((agents, items)) * (rng.random((agents, items)) < 0.8)
    costs, budgets = rng.integers(1, 4, values.shape) * 1.0, rng.integers(0, 7, agents) * 1.0

    def fits(solution):
        return ((costs * (solution == np.arange(agents)[:, None])).sum(axis=1) <= budgets).all()

    every = map(np.array, product(range(-1, agents), repeat=items))
    best = max(assignment.value_of(solution, values) for solution in every if fits(solution))
    exact = assignment.branch_and_bound(values, costs, budgets)
    repaired, bound = assignment.lagrangian(values, costs, budgets)
    assert fits(exact)
    assert fits(repaired)
    assert assignment.value_of(exact, values) == pytest.approx(best)
    assert 0.7 * best <= assignment.value_of(repaired, values) <= best + 1e-9 <= bound + 2e-9


def test_the_lagrangian_solver_is_near_the_optimum_on_a_round(rng):
    values = (rng.random((6, 1)) + rng.random(300)) * (rng.random((6, 300)) < 0.6)
    problem = values, np.ones_like(values), np.array([5, 10, 20, 40, 60, 80.0])
    best = assignment.value_of(assignment.branch_and_bound(*problem), values)
    assert assignment.value_of(assignment.lagrangian(*problem)[0], values) > 0.98 * best


def test_an_expert_gets_only_what_the_fast_agents_have_left_in_doubt(rng):
    matrix, truth = AnswerMatrix(200, 2, np.zeros(5, bool)), rng.integers(2, size=200)
    cheap = np.array([noisy(rng, truth, 0.9) for _ in range(3)])
    for (agent, item), label in np.ndenumerate(cheap[:, :150]):
        matrix.record(agent, item, label, 0.1)
    for expert, item in product((3, 4), range(10)):
        matrix.record(expert, item, truth[item], 2)
    matrix.estimate()
    disputed = 10 + np.flatnonzero(np.ptp(cheap[:, 10:150], axis=0))
    given = worth.next_items(matrix, 3, 100)
    assert set(given) <= set(disputed)
    assert len(given) > 10
    matrix.cells[3, given[0]] = HELD
    assert given[0] not in worth.next_items(matrix, 4, 100)


@pytest.mark.long
def test_the_policies_trade_time_for_accuracy():
    naive, gap_2, gap_4, default = (
        np.mean([trial("mixed", policy, 0, number) for number in range(4)], axis=0)
        for policy in ("naive", "gap-2", "gap-4", "default")
    )
    assert naive[2] == 1200 > gap_4[2] > gap_2[2]
    assert 3.5 * default[1] < naive[1] > 1.4 * gap_2[1] < 1.4 * gap_4[1]
    assert min(naive[0], gap_4[0], default[0]) > 0.965
