"""How large a table may be. Past these sizes a fit would exhaust an ordinary machine."""

MAX_VARIABLES = 10_000
MAX_CELLS = 1_000_000_000
MAX_DIFFERENT_VALUES = 10_000_000  # in a text file, summed over its columns
MAX_HELD_VALUES = 200_000  # different ones: the columns that fit tell the totals for the rest
MAX_LINE = 50_000_000  # characters
MAX_EMPTY_SHEET = 10_000_000  # cells that a sheet may span while less than 1 % of them are filled


def check_variables(count: int, may_transpose: bool) -> None:
    """Refuse more than `MAX_VARIABLES` columns."""
    if count > MAX_VARIABLES:
        turn = ", or use --transpose if the variables are in the rows" if may_transpose else ""
        raise ValueError(
            f"{count:,} columns are more than the limit of {MAX_VARIABLES:,}; pick some with "
            f"--columns{turn}"
        )


def check_sheet(title: str, rows: int, columns: int, filled: int) -> None:
    """Refuse a sheet that a stray value makes vast: it is held in memory up to its last cell."""
    if rows * columns > max(MAX_EMPTY_SHEET, 100 * filled):
        raise ValueError(
            f"sheet {title!r} has only {filled:,} values, but they reach row {rows:,} and column "
            f"{columns:,}; delete the cells outside the table, or choose another with --sheet"
        )


def check_cells(count: float) -> None:
    """Refuse more than `MAX_CELLS` cells."""
    if count > MAX_CELLS:
        raise ValueError(
            f"about {count:,.0f} cells are more than the limit of {MAX_CELLS:,}; "
            "use a sample of the rows"
        )
