"""What an entrant should expect of a submission."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from wilkins.key.build import Build
from wilkins.key.report import proof_line, some
from wilkins.key.scoring import Outcomes, ceiling
from wilkins.key.values import Floats

DRAWS = {"live": 32, "final": 96}  # the animals behind each of the platform's scores
VALIDATE = "python3 validate_submission.py submission.zip"


@dataclass(frozen=True)
class Row:
    """The expected result on one set of animals, and the ceiling for a key built for it alone."""

    animals: int
    score: float
    ceiling: float
    found: float
    mean_calls: float


@dataclass(frozen=True)
class Forecast:
    hidden: str  # the set that the key was built for
    answers: str  # where the table came from
    flip: float
    nodes: int
    sets: dict[str, Row]
    bound: float
    optimal: bool
    spread: dict[int, float]  # the standard deviation of the score over so many animals
    lookalikes: list[tuple[str, ...]]
    proof: str


def forecast(
    built: Build,
    sets: Mapping[str, Floats],
    hidden: str,
    answers: str,
    alike: list[tuple[str, ...]],
) -> Forecast:
    key, outcomes = built.key, built.outcomes
    rows = {}
    for name, members in sets.items():
        result, best = outcomes.mean(members), ceiling(members, key.rules)
        rows[name] = Row(int(members.sum()), result.score, best, result.found, result.mean_calls)
    return Forecast(
        hidden=str(hidden),
        answers=answers,
        flip=key.flip,
        nodes=len(key.policy.nodes),
        sets=rows,
        bound=built.bound,
        optimal=built.optimal,
        spread={size: spread(outcomes, sets[hidden], size) for size in DRAWS.values()},
        lookalikes=alike,
        proof=proof_line(built),
    )


def spread(outcomes: Outcomes, members: Floats, size: int) -> float:
    """The standard deviation of the mean score, out of 100, of `size` different members."""
    scores, squares = outcomes.score[members > 0], outcomes.square[members > 0]
    size = min(size, len(scores))
    between = scores.var() * (len(scores) - size) / max(len(scores) - 1, 1)
    within = (squares - scores**2).mean()
    return 100 * math.sqrt(max(0.0, between + within) / size)


def brief(forecast: Forecast) -> list[str]:
    """The report's gist, for a terminal."""
    lines = [forecast.answers, "", *table_lines(forecast), "", forecast.proof]
    if forecast.hidden == "private":
        lines.append(
            "dev and test1 score lower by design: the platform never hides their animals, so they "
            "get only the calls left over. Above --flip 0, few or none are."
        )
    if alike := forecast.lookalikes:
        lines.append(f"The report names {sum(map(len, alike)):,} animals that have a lookalike.")
    return lines


def table_lines(forecast: Forecast) -> list[str]:
    """A Markdown table that reads as well in a terminal."""
    lines = [
        "| Animals       | Expected score | Ceiling |  Found | Mean calls |",
        "|---------------|---------------:|--------:|-------:|-----------:|",
    ]
    for name, row in forecast.sets.items():
        lines.append(
            f"| {f'{name} ({row.animals:,})':<13} | {row.score:14.2f} | {row.ceiling:7.2f} "
            f"| {row.found:6.1%} | {row.mean_calls:10.2f} |"
        )
    return lines


def markdown(forecast: Forecast) -> str:
    target = forecast.sets[forecast.hidden]
    spreads = [
        f"- Over {size} animals (the {name} score): {target.score:.2f} ± "
        f"{forecast.spread[size]:.2f}. One miss costs about {target.score / size:.1f}."
        for name, size in DRAWS.items()
    ]
    parts = [
        "# Contest report",
        f"{forecast.answers} The policy has {forecast.nodes:,} nodes.",
        "## Expected score",
        f"These figures are exact for this table, with {100 * forecast.flip:g}% of answers wrong "
        "at random. The platform has its own frozen table, so they are a forecast of its score. "
        "Each ceiling is for a perfect key built for that set alone.",
        "\n".join(table_lines(forecast)),
        f"For the {target.animals:,} animals that the key is built for: {forecast.proof}",
        *_about_the_prior(forecast),
        "## Spread",
        "The platform scores a small draw, so luck moves the result. ± is one standard deviation.",
        "\n".join(spreads),
    ]
    if forecast.lookalikes:
        parts.append("## Animals that the table cannot tell apart")
        parts.append("\n".join(f"- {some(group)}" for group in forecast.lookalikes))
    parts += [
        "## Before you upload",
        f"1. Run `{VALIDATE}`, from the platform's package. Wilkins has checked the published "
        "rules, but only that script speaks for the platform.\n"
        "2. Upload `submission.zip`, and `source.zip` as the builder's source.\n"
        "3. Keep `key.json` to yourself: it holds the table. `wilkins key play` and "
        "`wilkins key export` read it.",
    ]
    return "\n\n".join(parts) + "\n"


def _about_the_prior(forecast: Forecast) -> list[str]:
    private = forecast.sets["private"].animals
    if forecast.hidden == "all":
        return [
            "## Every animal is equally likely",
            "That suits the notebook form, which is scored on the public files. The platform hides "
            f"only the {private:,} private animals: build with `--hidden private` for it.",
        ]
    return [
        "## Why dev and test1 score lower",
        f"The platform hides only the {private:,} animals that are in neither dev.csv nor "
        "test1.csv. The key gives the public ones no weight, and tries them only with calls that "
        "no private animal can use. With `--flip` above 0, the spare calls go to recovering a "
        "private animal from a wrong answer, so few or none are left. A low score on dev or test1 "
        "thus says nothing about the leaderboard. For the notebook form, which is scored on them, "
        "build with `--hidden all`.",
    ]
