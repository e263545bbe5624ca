"""Tables for a paper. Users' text stays text."""

import re
from collections.abc import Iterable, Sequence

_ESCAPES = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # After a row's end, LaTeX would read these two as its options.
    "[": "{[}",
    "*": "{*}",
}
_MINUS = re.compile(r"(?<![\w.])-(?=\d)")


def tabular(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int) -> str:
    """A `booktabs` table whose first `labels` columns are text, and the others numbers."""

    def line(cells: Sequence[str]) -> str:
        escaped = [" ".join(cell.split()).translate(str.maketrans(_ESCAPES)) for cell in cells]
        numbers = (_MINUS.sub("$-$", cell) for cell in escaped[labels:])
        return " & ".join([*escaped[:labels], *numbers]) + r" \\"

    columns = "l" * labels + "r" * (len(header) - labels)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header), r"\midrule"]
    return "\n".join([*lines, *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])
