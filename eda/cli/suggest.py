"""Propose the next experiments, from a table of those done so far.

Example: eda suggest done.csv --space space.json --maximize yield --batch 8 --out next.csv.
Fill in the outcomes, append the rows to the table, and call it again. The table is never changed.
"""

import argparse
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from eda.cli.arguments import add_goal_flags, add_space_flags
from mnlearn.common.activity import doing
from mnlearn.common.checks import whole_number
from mnlearn.common.cli.arguments import count
from mnlearn.common.cli.waits import naming_waits

if TYPE_CHECKING:
    from eda.campaign.suggestion import Campaign

LARGEST_BATCH = 1536  # the wells of the largest usual plate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="the experiments so far; it may be an empty file")
    add("--batch", type=count, default=8, metavar="N", help="experiments to propose (default: 8)")
    add("--seed", type=int, default=0, help="the same seed and table give the same batch")
    add("--out", type=Path, metavar="FILE", help="write the batch here, as text or .xlsx")
    add(
        "--budget",
        type=count,
        metavar="N",
        help="experiments planned in all; the last explore less",
    )
    add("--noisy", action="store_true", help="results vary, so good experiments may be repeated")
    add_goal_flags(parser.add_argument_group("goals").add_argument)
    add_space_flags(parser.add_argument_group("space").add_argument)
    add = parser.add_argument_group("reading TABLE, where the file leaves doubt").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--sep", metavar="CHARACTER", help="the separator, or 'tab'")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", metavar="NAME", help="the encoding, such as cp1251")


@naming_waits("eda.campaign.suggestion")
def run(arguments: argparse.Namespace) -> None:
    from eda.campaign.batch import batch_text, write_batch
    from mnlearn.common.folder import output_file

    if whole_number("--batch", arguments.batch) > LARGEST_BATCH:
        raise ValueError(f"--batch is at most {LARGEST_BATCH:,}; ask again with these pending")
    campaign, out = _read(arguments), arguments.out
    given = arguments.table, arguments.space, arguments.candidates, arguments.graph
    inputs = [Path(path).expanduser() for path in given if path]
    copied = out is not None and _may_replace(out, campaign, inputs)
    with nullcontext() if out is None else output_file(out, inputs, copied=copied) as file:
        doing("Choosing the experiments")
        points = campaign.suggest(
            arguments.batch,
            seed=whole_number("--seed", arguments.seed, least=0),
            budget=None if arguments.budget is None else whole_number("--budget", arguments.budget),
            noisy=arguments.noisy,
            graph=arguments.graph,
        )
        if file is None:
            sys.stdout.write(batch_text(campaign.sheet, campaign.batch(points)))
        else:
            write_batch(campaign.sheet, campaign.batch(points), file)
    batch = f"{len(points):,}" + (f" in {out}" if out else "")
    if len(points) < arguments.batch:
        batch += "; the space is exhausted: every other point is done or pending"
    print(*_summary(campaign), f"suggested     {batch}", sep="\n", file=None if out else sys.stderr)


def _read(arguments: argparse.Namespace) -> "Campaign":
    from eda.campaign.choices import CandidateFile
    from eda.campaign.sheet import Sheet
    from eda.campaign.suggestion import Campaign
    from eda.cli.goals import goals_of
    from eda.cli.space import constraints_of
    from eda.space.file import read_variables
    from mnlearn.data.tables.options import TableOptions

    if not (goals := goals_of(arguments)):
        raise ValueError("name the column to improve, with --maximize or --minimize")
    if arguments.space is None and arguments.candidates is None:
        raise ValueError("say what may be tried, with --space or --candidates")
    if not arguments.table.expanduser().exists():
        raise ValueError(f"there is no file {arguments.table}; to begin, create an empty one")
    space = read_variables(arguments.space) if arguments.space else {}
    path = arguments.candidates
    listed = path and CandidateFile.read(path, goals.names, space, arguments.decimal)
    options = TableOptions(sep=arguments.sep, encoding=arguments.encoding, sheet=arguments.sheet)
    wanted = [*(listed.table if listed else space), *goals.names]
    sheet = Sheet.read(arguments.table, wanted, options, arguments.decimal)
    constraints = constraints_of(arguments, listed.table[listed.variables] if listed else space)
    return Campaign(sheet, space, listed, goals, constraints)


def _may_replace(out: Path, campaign: "Campaign", inputs: list[Path]) -> bool:
    """Whether `out` is an earlier batch, all of whose rows have joined the table."""
    from eda.campaign.sheet import Sheet

    if out.suffix.lower() in (".xlsm", ".xls", ".ods"):
        raise ValueError(f"the batch is text or an .xlsx workbook; name it {out.stem}.xlsx")
    if not out.is_file():
        return False
    if any(path.exists() and out.samefile(path) for path in inputs):
        raise ValueError(f"cannot write {out}: it is the input; choose another --out")
    with suppress(ValueError):
        earlier = Sheet.read(out, campaign.sheet.names)
        return campaign.sheet.holds_all_of(earlier)
    return False


def _summary(campaign: "Campaign") -> list[str]:
    from eda.cli.goals import front_lines, in_words
    from eda.run.evaluation.objective import point_text
    from mnlearn.common.wording import listing

    sheet, goals, front = campaign.sheet, campaign.goals, campaign.front()
    done = f"{len(campaign.done):,}"
    if repeated := sum(len(e.lines) > 1 for e, _ in campaign.done):
        done += f", of which {repeated:,} with repeats, which are averaged"
    lines = [f"note          {notice}" for notice in sheet.notices]
    if campaign.candidates:
        lines.append(f"variables     {listing(campaign.candidates.variables, 12, quote=False)}")
    lines += [f"goal          {in_words(goals)}", f"done          {done}"]
    if waiting := sorted(line for e in campaign.pending for line in e.lines):
        lines.append(f"pending       {len(campaign.pending):,}, on {sheet.places(waiting)}")
    label = "best" if len(goals.goals) == 1 else "front"
    rows = [(means, f" on {sheet.places(e.lines)}: {point_text(e.point)}") for e, means in front]
    lines += front_lines(label, rows[:1] if label == "best" else rows)
    if campaign.done and not front:
        cause = "meets the limits" if goals.limits else "has a result"
        lines.append(f"{label:14}none: no experiment so far {cause}")
    return lines
