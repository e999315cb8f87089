"""The search itself, compiled: nested rollouts over a greedy policy.

    belief   the items still possible after some calls, each with a weight: the chance that it is
             the hidden one and gave these answers. Weights are never normalised, so values add up.
    move     q >= 0 asks question q; ~i guesses item i; HALT ends the round.
    tree     moves in preorder: an ask, its yes tree, its no tree; a guess, its tree if wrong.
    greedy   the move that best halves the items' volume, which volume.py explains.
    value    the sum, over a tree's guesses, of the guessed item's weight times the call's reward.
    level    level 0 makes the greedy move. Level k + 1 plays its candidates to the end at levels
             0 to k, dropping the worse ones at each, and makes the best.

Loops are spelled out, since slices and built-ins take Numba far longer to compile.
Nothing here allocates or holds the GIL. Each thread has a Desk, with a row for each depth.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from wilkins.key.planner.trees import HALT
from wilkins.key.planner.volume import BINS
from wilkins.key.values import Floats, Ints

Longs = NDArray[np.int64]

# How far an item's weight counts in a split, beside its volume. From 0 to 0.3 measured alike.
MASS_SAY = 0.05


class Game(NamedTuple):
    p_yes: Floats  # [question, item]
    rough: NDArray[np.uint8]  # [item, question]: P(yes) in 255ths, for ranking questions
    doubt: NDArray[np.uint8]  # [item, question]: 4p(1 - p) in 255ths; no rows if all are equal
    sureness: float  # 1 less that doubt if all are equal, and otherwise 1
    reward: Floats  # [depth]: the score of a right guess made at that depth
    floor: float  # a belief whose items are all lighter than this is given up
    stop: Ints  # set stop[0] to abandon the search
    volume: Floats  # [depth, bin]; this and the rest come from a Temper
    stake: Floats
    fill: float
    balance: float
    caution: float


class Desk(NamedTuple):
    items: Ints  # [depth, k]
    weights: Floats  # [depth, k]
    bits: Longs  # the same memory as weights: a free logarithm
    moves: Ints  # [depth, k]: candidates
    values: Floats  # [depth, k]: and their values
    unasked: Ints  # [question]: -1, or 0 once asked
    sums: NDArray[np.float32]  # [4, question]
    ranks: Ints  # [question]
    bins: Ints  # [BINS]
    tree: Ints
    counts: Longs  # moves in the tree; cells read so far


Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on first use. Threads would fight over reference counts, so there are none."""
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"nnan", "nsz", "contract"},
        "no_cfunc_wrapper": True,
        "_nrt": False,
    }
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder can hold a cache
        return cast(Function, numba.njit(**options)(function))


@compiled
def trim(desk: Desk, depth: int, size: int, room: int, least: float) -> int:
    """Keep about the `room` heaviest items of a belief, the heaviest first. Return how many."""
    items, weights, bits, bins = desk.items, desk.weights, desk.bits, desk.bins
    top = 0
    for k in range(size):
        top = bits[depth, k] if bits[depth, k] > top else top
    cut, spare = BINS, 0
    if size > room:
        for b in range(BINS):
            bins[b] = 0
        for k in range(size):
            b = (top - bits[depth, k]) >> 51
            bins[b if b < BINS else BINS - 1] += 1
        cut, spare = 0, room
        while bins[cut] < spare:
            spare -= bins[cut]
            cut += 1
    kept = 0
    for k in range(size):
        weight, b = weights[depth, k], (top - bits[depth, k]) >> 51
        edge = b == cut
        keep = (weight > least) & ((b < cut) | (edge & (spare > 0)) | (bits[depth, k] == top))
        spare -= edge
        items[depth, kept], weights[depth, kept] = items[depth, k], weight
        kept += keep
    for k in range(kept):
        if bits[depth, k] == top:
            items[depth, 0], items[depth, k] = items[depth, k], items[depth, 0]
            weights[depth, 0], weights[depth, k] = weights[depth, k], weights[depth, 0]
            break
    return kept


@compiled
def shortlist(game: Game, desk: Desk, depth: int, size: int, width: int) -> int:
    """List at most `width` questions and some guesses, the greedy move first. Return how many."""
    items, weights, bits, bins, moves = desk.items, desk.weights, desk.bits, desk.bins, desk.moves
    rough, doubt, sums, ranks, unasked = game.rough, game.doubt, desk.sums, desk.ranks, desk.unasked
    questions = len(ranks)

    # Bisect for the price of volume at which the items fill the tree.
    for b in range(BINS):
        bins[b] = 0
    lightest = 0
    for k in range(size):
        b = (bits[depth, 0] - bits[depth, k]) >> 51
        b = b if b < BINS else BINS - 1
        bins[b] += 1
        lightest = b if b > lightest else lightest
    price, step = 0, BINS // 2
    while step:
        bought = 0.0
        for b in range(lightest + 1):
            bought += bins[b] * game.volume[depth, price + step + b]
        price += step if bought > game.fill else 0
        step >>= 1
    wanted = game.volume[depth, price]

    # Add up the table's rows, each by what its item has at stake.
    for q in range(questions):
        sums[0, q] = sums[1, q] = 0
    mass = total = second = 0.0
    runner_up = 0
    for k in range(size):
        i, share = items[depth, k], weights[depth, k] / weights[depth, 0]
        if k > 0 and share > second:
            second, runner_up = share, i
        b = (bits[depth, 0] - bits[depth, k]) >> 51
        stake = game.stake[depth, price + (b if b < BINS else BINS - 1)] / wanted
        say = np.float32(stake + MASS_SAY * share)
        if say < 1e-6:
            continue
        mass += share
        total += float(say)
        for q in range(questions):
            sums[0, q] += say * np.float32(rough[i, q])
        if len(doubt):
            for q in range(questions):
                sums[1, q] += say * np.float32(doubt[i, q])
    desk.counts[1] += (size + 8) * (questions + 64)

    # A question's gain is four times the variance of its cells: 1 for a sure and even split.
    # Its rank has the gain in the high bits and its own number in the low ones.
    low = 1
    while low < questions:
        low = 2 * low + 1
    evenness = np.float32(game.balance - 1)
    scale, one, sure = np.float32(1 / (255 * total)), np.float32(1), np.float32(game.sureness)
    for q in range(questions):
        tilt = (sums[0, q] + sums[0, q]) * scale - one
        tilt *= tilt
        gain = (sure - sums[1, q] * scale - tilt) * (one - evenness * tilt)
        ranks[q] = (np.int32((gain + one + one) * np.float32(2**29)) & ~low | low - q) & unasked[q]
    count, quality = 0, 0.0
    while count < width:
        best = np.int32(0)
        for q in range(questions):
            best = ranks[q] if ranks[q] > best else best
        if best == 0:
            break
        if count == 0:
            quality = (best / 2**29 - 2) / sure
        moves[depth, count] = low - (best & low)
        ranks[moves[depth, count]] = 0
        count += 1

    moves[depth, count] = ~items[depth, 0]
    if count == 0 or 2 * wanted >= game.caution + quality - 1:
        moves[depth, 0], moves[depth, count] = moves[depth, count], moves[depth, 0]
    elif 1 / mass < 0.1 * quality:
        return count
    if width > 4 and second / mass > 0.2 * quality:
        count += 1
        moves[depth, count] = ~runner_up
    return count + 1


@compiled
def finish(game: Game, desk: Desk, depth: int, size: int) -> float:
    """Play the last three calls: guess thrice, or ask and guess twice. Nothing does better."""
    items, weights, sums, ranks, tree = desk.items, desk.weights, desk.sums, desk.ranks, desk.tree
    rough, unasked = game.rough, desk.unasked
    questions, left, start = len(ranks), len(game.reward) - depth, desk.counts[0]
    choice = 0
    if left == 3 and size > 1:
        for q in range(questions):
            sums[0, q] = sums[1, q] = sums[2, q] = sums[3, q] = 0
        for k in range(size):
            i, share = items[depth, k], np.float32(weights[depth, k] / weights[depth, 0])
            whole = share * np.float32(255)
            for q in range(questions):  # the two heaviest items after a yes, and after a no
                yes = share * np.float32(rough[i, q])
                a, b = sums[0, q], sums[1, q]
                c = yes if yes < a else a
                sums[0, q], sums[1, q] = yes if yes > a else a, c if c > b else b
                no = whole - yes
                a, b = sums[2, q], sums[3, q]
                c = no if no < a else a
                sums[2, q], sums[3, q] = no if no > a else a, c if c > b else b
        low = 1
        while low < questions:
            low = 2 * low + 1
        sooner = np.float32(game.reward[depth + 1] * 2**20)
        later = np.float32(game.reward[depth + 2] * 2**20)
        best = np.int32(0)
        for q in range(questions):
            gain = sooner * (sums[0, q] + sums[2, q]) + later * (sums[1, q] + sums[3, q])
            rank = np.int32((np.int32(gain) & ~low | low - q) & unasked[q])
            best = rank if rank > best else best
        choice = low - (int(best) & low) + 1 if best else 0
        desk.counts[1] += (3 * size + 8) * (questions + 64)

    # Write out the guesses after yes, after no, and with no question, then keep the better plan.
    asking, end, middle = 0.0, start + 1, start
    for side in range(0 if choice else 2, 3):
        w1 = w2 = w3 = 0.0
        i1 = i2 = i3 = 0
        for k in range(size):
            i, w = items[depth, k], weights[depth, k]
            if side < 2:
                p = game.p_yes[choice - 1, i]
                w *= 1 - p if side else p
            if w > w1:
                w1, i1, w2, i2, w3, i3 = w, i, w1, i1, w2, i2
            elif w > w2:
                w2, i2, w3, i3 = w, i, w2, i2
            elif w > w3:
                w3, i3 = w, i
        value, middle = 0.0, end
        for call in range(depth + (side < 2), depth + left):
            if w1 > 0:
                value += w1 * game.reward[call]
                tree[end] = ~i1
                end += 1
            w1, i1, w2, i2, w3 = w2, i2, w3, i3, 0.0
        tree[end] = HALT
        end += 1
        if side < 2:
            asking += value
    if asking > value * (1 + 1e-12):
        tree[start], desk.counts[0] = choice - 1, middle
        return asking
    for k in range(end - middle):
        tree[start + k] = tree[middle + k]
    desk.counts[0] = start + end - middle
    return value


@compiled
def solve(game: Game, desk: Desk, widths: Longs, depth: int, size: int, level: int) -> float:
    """Append a tree for the belief at `depth` to the desk's, and return its value.

    At `level`, the best `widths[level, k]` candidates are played at level k.
    The value is negative if the tree did not fit or the search was stopped.
    """
    items, weights, moves, values = desk.items, desk.weights, desk.moves, desk.values
    left, start = len(game.reward) - depth, desk.counts[0]
    if start + 16 > len(desk.tree) or game.stop[0]:
        return -1e9
    # At most 2**(left - 1) items can be found on any one draw, so lighter ones seldom matter.
    room = (4 if level else 1) << left if left < 30 else size
    size = trim(desk, depth, size, room, game.floor * 1e-3)
    if size == 0 or left == 0 or weights[depth, 0] < game.floor:
        desk.tree[start], desk.counts[0] = HALT, start + 1
        return 0.0
    if left <= 3:
        return finish(game, desk, depth, size)
    if size <= 4:  # no question can then pay for itself
        count, moves[depth, 0] = 1, ~items[depth, 0]
    else:
        count = shortlist(game, desk, depth, size, widths[level, 0])

    stage = 0
    while True:
        if stage == level or count == 1:
            stage, count = level, 1
        for c in range(count):
            move, value = moves[depth, c], 0.0
            desk.tree[start], desk.counts[0] = move, start + 1
            if move >= 0:
                desk.unasked[move] = 0
            for side in range(2 if move >= 0 else 1):
                for k in range(size):
                    i, w = items[depth, k], weights[depth, k]
                    if move >= 0:
                        w *= 1 - game.p_yes[move, i] if side else game.p_yes[move, i]
                    elif i == ~move:
                        value, w = w * game.reward[depth], 0.0
                    items[depth + 1, k], weights[depth + 1, k] = i, w
                value += solve(game, desk, widths, depth + 1, size, stage)
            if move >= 0:
                desk.unasked[move] = -1
            k = c  # insertion sort, best first; a tie goes to the earlier candidate
            while k > 0 and value > values[depth, k - 1] + 1e-13 * value:
                moves[depth, k], values[depth, k] = moves[depth, k - 1], values[depth, k - 1]
                k -= 1
            moves[depth, k], values[depth, k] = move, value
        if stage == level:
            return float(values[depth, 0])
        stage += 1
        count = count if count < widths[level, stage] else widths[level, stage]
