"""`key contest`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wilkins.cli.key.oracle import Concurrency, Device, Dtype, Scheduler, choose_oracle
from wilkins.cli.key.plan import Flip, Seconds
from wilkins.cli.options import BaseUrl, Json, ModelName, Revision
from wilkins.cli.output import note, progress, say, say_json
from wilkins.errors import InputError

app = typer.Typer()


class Hidden(StrEnum):
    private = "private"
    all = "all"


@app.command()
def contest(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The two pools, dev.csv and test1.csv.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="OUTDIR", help="Where to write the entry.")
    ],
    tables: Annotated[
        list[Path] | None,
        typer.Option(
            "--table", metavar="TABLE", help="The oracle's answers. Repeat for more runs."
        ),
    ] = None,
    model: ModelName = None,
    revision: Revision = None,
    base_url: BaseUrl = None,
    full: Annotated[
        bool, typer.Option("--full", help="Ask the model every cell, not just those the key needs.")
    ] = False,
    flip: Flip = 0.001,
    seconds: Seconds = None,
    hidden: Annotated[
        Hidden,
        typer.Option(help="Who can be hidden: private on the platform, all in a notebook."),
    ] = Hidden.private,
    device: Device = None,
    dtype: Dtype = None,
    scheduler: Scheduler = None,
    concurrency: Concurrency = None,
    as_json: Json = False,
) -> None:
    """Make an entry for the IOAI 2026 animal task, from a table or by asking the oracle."""
    from wilkins.key import contest as entry
    from wilkins.key import contest_report as report
    from wilkins.key.build import appraise, build, check_settings
    from wilkins.key.formats.table import read_tables
    from wilkins.key.values import CONTEST_RULES

    check_settings(flip, seconds)
    if tables and any((model, revision, base_url, full, device, dtype, scheduler, concurrency)):
        raise InputError(
            "--table supplies the answers, so no model is asked. Drop one or the other."
        )
    pools = entry.read_contest(folder)
    entry.check_folder(out)
    prior, table = pools.prior(hidden), None

    if tables:
        names = ", ".join(map(str, tables))
        table = entry.pool_table(pools, read_tables(tables), name=names)
        answers = f"The answers are from {', '.join(path.name for path in tables)}."
    else:
        from wilkins.key.oracle.grow import forecast_note, grow_key
        from wilkins.key.oracle.tabulate import tabulate

        oracle = choose_oracle(
            model, revision, base_url, None, device, dtype, scheduler, concurrency
        )
        standing = "the official oracle" if oracle.official else "which is not the official oracle"
        answers = f"The answers are from {oracle.describe()}, {standing}."
        if seconds is not None and not full:
            note("warning: --time lengthens the search of a whole table, so it needs --full.")
        with progress("Asking") as update:
            if full:
                table = tabulate(pools.animals, pools.questions, oracle, progress=update)
            else:
                key = grow_key(
                    pools.animals,
                    pools.questions,
                    oracle,
                    flip=flip,
                    prior=prior,
                    rules=CONTEST_RULES,
                    progress=update,
                )
                built, answers = appraise(key), f"{answers} {forecast_note(key)}"
    if table is not None:
        with progress("Searching") as update:
            built = build(
                table, flip=flip, prior=prior, rules=CONTEST_RULES, seconds=seconds, progress=update
            )

    forecast = report.forecast(built, pools.sets, hidden=hidden.value, answers=answers)
    entry.write_entry(built.key, forecast, out)
    if as_json:
        say_json({"out": str(out), **asdict(built.expected), **asdict(forecast)})
        return
    say("\n".join([answers, "", *report.table_lines(forecast), "", forecast.proof]))
    if hidden is Hidden.private:
        say("dev and test1 score lower by design: the platform never hides their animals, so they")
        say("get only the calls left over. Above --flip 0, few or none are.")
    say(f"Wrote {', '.join(entry.OUTPUTS)} in {out}.")
    say(f"Before you upload, run the platform's own check there: {report.VALIDATE}")
