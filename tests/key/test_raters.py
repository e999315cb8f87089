import numpy as np
import pytest

from tests.key.reference import named, random_table
from wilkins.errors import InputError
from wilkins.key.raters import combine
from wilkins.key.values import Table


def raters(truth, noise, count):
    rng = np.random.default_rng(1)
    return [named(np.abs(truth - (rng.random(truth.shape) < noise))) for _ in range(count)]


@pytest.mark.parametrize("shape", [(200, 60), (60, 200), (1500, 8)])
@pytest.mark.parametrize("noise", [0.05, 0.15])
def test_the_noise_is_learned_from_disagreement(shape, noise):
    *known, fresh = raters(random_table(*shape).cells, noise, 4)
    doubt = combine(known).cells
    for votes in (0, 3):
        agreed = sum(table.cells for table in known) == votes
        wrong = np.abs(np.array([doubt, fresh.cells]) - votes / 3)[:, agreed].mean(axis=1)
        assert 1 / 2 < wrong[0] / wrong[1] < 2


def test_a_surprising_cell_is_doubted_even_when_all_agree():
    truth = np.repeat(random_table(8, 150).cells, 10, axis=0)  # families of ten
    tables, column = raters(truth, 0.1, 3), truth[0].argmin()
    for table in tables:
        table.cells[0, column] = 1
    cells = combine(tables).cells
    assert cells[0, column] < np.median(cells[truth == 1]) - 0.1


def test_tables_that_agree_are_left_as_they_are():
    table = named(np.random.default_rng(0).choice([0, 0.3, 1], (20, 9)))
    assert combine([table, table]).cells == pytest.approx(table.cells)


def test_names_match_in_any_order_and_what_none_has_is_unknown():
    first = Table(["Cat", "Hen"], ["Fur?", "Eggs?"], [[1, 0], [0, np.nan]])
    second = Table(["eel", " hen", "cat"], ["eggs?", "fins?"], [[1, 1], [1, 0], [0, 0]])
    table = combine([first, second])
    assert (table.items, table.questions) == (("Cat", "Hen", "eel"), ("Fur?", "Eggs?", "fins?"))
    np.testing.assert_equal(table.cells, [[1, 0, 0], [0, 1, 0], [np.nan, 1, 1]])


def test_tables_with_no_item_in_common_get_a_warning(caplog):
    combine([Table(["cat"], ["fur?"], [[1]]), Table(["chat"], ["fur?"], [[1]])])
    assert "No item is in more than one table" in caplog.text


def test_no_table_is_refused():
    with pytest.raises(InputError):
        combine([])
