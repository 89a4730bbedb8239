"""The text of a listing: formulas in NumPy's notation, and tables of them."""

from collections.abc import Iterable, Sequence


def product(*factors: str) -> str:
    """Without the factors that are 1."""
    return " * ".join(factor for factor in factors if factor != "1") or "1"


def bracketed(formula: str) -> str:
    return f"({formula})" if " * " in formula else formula


def printable(name: str) -> str:
    """Names come from files too, and must not break a line or steer a terminal."""
    return name if name.isprintable() else ascii(name)


def table(rows: Iterable[Sequence[object]], aligns: str) -> str:
    """`aligns` has a < or a > for each column."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (map("  {:{}{}}".format, row, aligns, widths) for row in cells)
    return "\n".join("".join(line).rstrip() for line in lines)
