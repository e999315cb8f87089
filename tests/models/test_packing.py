import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wilkins.models.packing import BLOCK_ROWS, PATIENCE, Stems, pack

prompt_lists = st.lists(
    st.lists(st.integers(0, 2), min_size=1, max_size=12), min_size=1, max_size=30
)


def seen_by(blocks, keys):
    """For each query, the (position, token) of all that it attends to."""
    return [
        sorted(keys[key] for key in block[row])
        for block, mask in zip(blocks.keys, blocks.mask, strict=True)
        for row in mask
    ]


@given(
    st.lists(prompt_lists, max_size=5), st.integers(0, 20), st.integers(0, 12), st.integers(1, 200)
)
def test_each_row_sees_exactly_its_own_prefix(passes, capacity, stem, max_rows):
    cache, held = Stems(capacity), {}
    for prompts in passes:
        plan = pack(prompts, [stem] * len(prompts), cache, max_rows)
        rows = list(zip(plan.positions.tolist(), plan.tokens.tolist(), strict=True))
        keys = [held[slot] for slot in plan.read_slots] + rows
        by_row, by_leaf = seen_by(plan.row_blocks, keys), seen_by(plan.leaf_blocks, keys)
        for number, leaf in enumerate(plan.leaves):
            assert by_row[leaf] == by_leaf[number] == list(enumerate(prompts[number]))
        for row, seen in zip(rows, by_row, strict=False):
            assert seen[-1] == row
            assert any(seen == list(enumerate(prompt[: len(seen)])) for prompt in prompts)
        held.update(zip(plan.kept_slots, [rows[row] for row in plan.kept_rows], strict=True))
        cache.admit(plan)
        assert all(slot < capacity for slot in held)


def test_shared_tokens_are_computed_once_and_stems_not_again():
    cache = Stems(10)
    first = pack([[1, 2, 3, 4], [1, 2, 3, 5]], [2, 2], cache, 99)
    cache.admit(first)
    assert first.tokens.tolist() == [1, 2, 3, 4, 5]
    assert pack([[1, 2, 3, 6]], [2], cache, 99).tokens.tolist() == [3, 6]


def test_attention_does_not_widen_with_the_pass():
    prompts = [[0] * 50 + [number] * 10 for number in range(1, 1000)]
    plan = pack(prompts, [50] * len(prompts), Stems(0), 10**6)
    assert len(plan.tokens) == 50 + 10 * len(prompts)
    assert plan.row_blocks.keys.shape[1] <= BLOCK_ROWS + 60


def test_a_full_cache_makes_room_once_its_stems_are_out_of_use():
    cache = Stems(4)
    cache.admit(pack([[1, 1, 1, 1, 0]], [4], cache, 99))
    rows = []
    for _ in range(PATIENCE + 3):
        plan = pack([[2, 2, 2, 2, 0]], [4], cache, 99)
        cache.admit(plan)
        rows.append(np.size(plan.tokens))
    assert (rows[0], rows[-1]) == (5, 1)
