import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.key.reference import RULES, named, random_table, simulate
from wilkins.errors import InputError, WilkinsError
from wilkins.key import scoring
from wilkins.key.scoring import ceiling, score_key, walk
from wilkins.key.values import ASK, END, GUESS, STOP, Key, Policy, Rules, Table

ITEMS, QUESTIONS = 4, 3


@st.composite
def policies(draw):
    """Any valid graph: with cycles, repeated questions and guesses, and both ways to stop."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = rng.integers(1, 9)
    nodes = []
    for kind in rng.choice([ASK, GUESS, STOP], size, p=[0.55, 0.4, 0.05]):
        yes, no = rng.integers(END, size, 2)
        asks, guesses = (rng.integers(QUESTIONS), yes, no), (rng.integers(ITEMS), END, no)
        nodes.append((kind, *{ASK: asks, GUESS: guesses, STOP: (0, END, END)}[kind]))
    return Policy(int(rng.integers(size)), np.array(nodes, dtype=np.int32))


@settings(max_examples=200)
@given(policies(), RULES | st.just(Rules()), st.integers(0, 1000))
def test_walking_agrees_with_playing_every_draw(policy, rules, seed):
    p_yes = np.random.default_rng(seed).choice([0, 1, 0.1, 0.5], (ITEMS, QUESTIONS))
    got = walk(policy, p_yes, rules)
    assert np.c_[got.found, got.calls, got.score] == pytest.approx(simulate(policy, p_yes, rules))


def test_a_repeated_question_repeats_its_answer():
    nodes = np.array([(ASK, 0, 1, END), (ASK, 0, 2, END), (GUESS, 0, END, END)])
    assert walk(Policy(0, nodes), np.array([[0.5]]), Rules()).found == [0.5]


def ladder(calls):
    return Policy(0, np.array([(ASK, k, k + 1, k + 1) for k in range(calls)] + [(STOP, 0, -1, -1)]))


def test_paths_that_no_item_takes_are_not_followed():
    assert (walk(ladder(60), random_table(9, 60).p_yes(), Rules(60, 0)).calls == 60).all()


def test_too_many_paths_are_refused(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_STEPS", 1000)
    with pytest.raises(WilkinsError, match="Too many paths"):
        walk(ladder(60), random_table(9, 60).p_yes(0.1), Rules(60, 0))


def test_a_cycle_under_a_vast_budget_is_refused(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_STEPS", 1000)
    with pytest.raises(WilkinsError, match="smaller budget"):
        walk(Policy(0, np.array([(ASK, 0, 0, 0)])), np.ones((1, 1)), Rules(10**12, 0))


@pytest.fixture
def key():
    table = Table(["Cat", "Hen"], ["Fur?", "Eggs?"], [[1, 0], [0, 1]])
    nodes = np.array([(ASK, 0, 1, 2), (GUESS, 0, END, END), (GUESS, 1, END, END)])
    return Key(table, Policy(0, nodes), Rules(), np.array([0.75, 0.25]), 0.01)


def test_another_table_is_matched_by_name(key):
    other = Table([" hen", "CAT"], ["eggs?", "fur?"], [[1, 1], [0, 1]])
    assert score_key(key, other).score == pytest.approx(0.75 * 96)
    assert score_key(key, other, items=["hen"]).found == 0
    assert score_key(key, other, items=["hen", "cat"], flip=0.1).found == pytest.approx(0.5)


def test_items_that_only_one_side_has_are_left_out_with_a_warning(key, caplog):
    assert score_key(key, Table(["cat", "eel"], ["fur?"], [[1], [0]])).found == 1
    assert "'Hen'" in caplog.text and "'eel'" in caplog.text


def test_unrelated_input_is_refused(key):
    with pytest.raises(InputError, match="No item"):
        score_key(key, named([[1]]))
    with pytest.raises(InputError, match="none of the questions"):
        score_key(key, Table(["cat"], ["wings?"], [[0]]))
    with pytest.raises(InputError, match="no item 'eel'"):
        score_key(key, items=["eel"])


@pytest.mark.parametrize(("items", "score"), [(1, 98), (822, 79.74), (1472, 78.09)])
def test_the_contests_ceilings(items, score):
    assert ceiling(np.ones(items), Rules()) == pytest.approx(score, abs=0.005)
