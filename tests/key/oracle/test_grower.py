import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.key.oracle.world import world
from wilkins.key.oracle import grower
from wilkins.key.oracle.choice import _beta_binomial
from wilkins.key.oracle.grower import grow
from wilkins.key.scoring import ceiling, walk
from wilkins.key.values import ASK, CONTEST_RULES, END, GUESS, Rules


def grown(table, prior=None, rules=CONTEST_RULES, flip=0.0):
    """The policy, its table, and each round's requests."""
    prior = np.ones(len(table)) if prior is None else np.asarray(prior, float)
    rounds = []

    def ask(cells):
        rounds.append(cells)
        return table[tuple(np.transpose(cells))]

    return *grow(ask, table.shape[1], prior / prior.sum(), rules, flip), rounds


def path_questions(policy, table, item):
    node, asked = policy.root, set()
    while node != END:
        kind, subject, yes, no = policy.nodes[node]
        if kind == GUESS and subject == item:
            break
        asked |= {subject} if kind == ASK else set()
        node = yes if kind == ASK and table[item, subject] else no
    return asked


def test_a_small_part_of_the_table_comes_near_the_ceiling():
    table = world(300, 200)
    policy, cells, rounds = grown(table)
    outcomes = walk(policy, table, CONTEST_RULES)
    assert outcomes.found.min() == 1
    assert 100 * outcomes.score.mean() > ceiling(np.ones(300), CONTEST_RULES) - 0.1
    asked = [cell for cells in rounds for cell in cells]
    assert len(asked) == len(set(asked)) == np.isfinite(cells).sum() < table.size / 8
    assert len(asked) / len(rounds) > 20  # the frontier asks together


@given(
    st.integers(1, 14),
    st.integers(1, 6),
    st.integers(1, 8),
    st.sampled_from([0, 0.02, 0.3]),
    st.data(),
)
def test_without_noise_the_forecast_is_the_truth(items, questions, budget, cost, data):
    table, rules = world(items, questions, data.draw(st.integers(0, 99))), Rules(budget, cost)
    weights = st.lists(st.sampled_from([0, 1, 1, 50]), min_size=items, max_size=items)
    prior = np.array(data.draw(weights.filter(any)), float)
    policy, cells, _ = grown(table, prior, rules)
    known = np.isfinite(cells)
    assert (cells[known] == table[known]).all()
    forecast = walk(policy, np.nan_to_num(cells, nan=0.5), rules)
    truth = walk(policy, table, rules)
    sure = (forecast.found == 1) | (prior == 0)
    assert forecast.score[prior == 0] == pytest.approx(truth.score[prior == 0])
    assert (truth.found[sure] == forecast.found[sure]).all()
    if budget >= items and cost < 0.3:
        assert truth.found[prior > 0].min() == 1


def test_the_same_answers_lead_to_the_same_requests():
    table = world(60, 40)
    assert grown(table)[2] == grown(table)[2]


def test_weightless_items_cost_nothing_and_are_asked_only_on_their_path():
    table = world(120, 80)
    policy, cells, _ = grown(table, np.arange(120) < 70)
    outcomes = walk(policy, table, CONTEST_RULES)
    alone = walk(grown(table[:70])[0], table[:70], CONTEST_RULES)
    assert outcomes.score[:70] == pytest.approx(alone.score)
    assert outcomes.found[70:].mean() > 0.9
    for item in range(70, 120):
        assert set(np.flatnonzero(np.isfinite(cells[item]))) == path_questions(policy, table, item)


def test_with_noise_weightless_items_still_get_the_calls_worth_least():
    table = world(60, 80)
    noisy = table * 0.998 + 0.001
    outcomes = walk(grown(table, np.arange(60) < 30, flip=0.001)[0], noisy, CONTEST_RULES)
    alone = walk(grown(table[:30], flip=0.001)[0], noisy[:30], CONTEST_RULES)
    assert outcomes.found[30:].mean() > 0.5
    assert 100 * outcomes.score[:30].mean() > 100 * alone.score.mean() - 0.01


def test_spare_calls_recover_from_wrong_answers():
    table = world(100, 80)
    noisy = table * 0.96 + 0.02
    bare, wary = (walk(grown(table, flip=f)[0], noisy, CONTEST_RULES) for f in (0, 0.02))
    assert wary.found.mean() > bare.found.mean() + 0.03


def test_recovery_gives_way_to_the_cap_on_nodes(monkeypatch):
    table, rules = world(40, 40), Rules(20, 0.01)
    assert len(grown(table, rules=rules, flip=0.02)[0].nodes) > 300
    monkeypatch.setattr(grower, "MAX_NODES", 300)
    policy, *_ = grown(table, rules=rules, flip=0.02)
    assert len(policy.nodes) <= 300
    assert walk(policy, table, rules).found.min() == 1


def test_a_confident_question_beats_an_evener_near_tie():
    halves = np.arange(40) % 2
    table = np.column_stack([0.4 + 0.2 * halves] * 5 + [np.arange(40) < 16])
    policy, *_ = grown(table)
    assert tuple(policy.nodes[policy.root, :2]) == (ASK, 5)


def test_a_heavy_item_is_guessed_first():
    policy, *_ = grown(world(30, 30), [200] + [1] * 29)
    assert tuple(policy.nodes[policy.root, :2]) == (GUESS, 0)


def test_a_model_that_always_says_no_is_guessed_at():
    policy, *_ = grown(np.zeros((20, 30)))
    assert walk(policy, np.zeros((20, 30)), CONTEST_RULES).found.sum() == 15


def test_beta_binomial():
    chance = _beta_binomial(np.array([3, 1]), np.array([1.0, 3.0]), np.array([1.0, 1.0]))
    assert chance == pytest.approx(np.array([[0.25] * 4, [0.25, 0.75, 0, 0]]))
