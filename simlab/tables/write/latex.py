"""A result table as a LaTeX booktabs table, rounded for print."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from simlab.tables.write.rounding import is_printed, rounded_columns

MAX_LATEX_ROWS = 500
MAX_LATEX_COLUMNS = 30
ROWS_ON_A_PAGE = 40
WRAP_ABOVE = 40
CHARACTERS_ON_A_LINE = 60
CHARACTERS_IN_SMALL = 82
SMALL_PRINT = r"\footnotesize\setlength{\tabcolsep}{3pt}"

GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
MATH = {
    **{chr(0x3B1 + i): rf"\{name}" for i, name in enumerate(GREEK.split())},
    **{
        letter: "\\" + unicodedata.name(letter).split()[-1].title().replace("Lamda", "Lambda")
        for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"
    },
    **{
        letter: rf"\mathrm{{{latin}}}"
        for letter, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
    },
    **{raised: f"^{{{c}}}" for raised, c in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{lowered: f"_{{{c}}}" for lowered, c in zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)},
    "ο": "o",
    "µ": r"\mu",
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "′": "'",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "≠": r"\neq",
    "∞": r"\infty",
    "√": r"\surd",
    "→": r"\rightarrow",
    "∑": r"\Sigma",
    "°": r"^\circ",
    "℃": r"^\circ\mathrm{C}",
}
REPLACEMENTS = str.maketrans(
    {
        **{chr(code): " " for code in [*range(32), 127]},
        **{special: rf"\{special}" for special in "&%$#_{}"},
        **{symbol: f"${command}$" for symbol, command in MATH.items()},
        # Right after a row's end or a rule, LaTeX would take these for arguments.
        **{opening: f"{{{opening}}}" for opening in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
LIGATURE = re.compile(r"([-',])(?=\1)")
BEYOND_PDFLATEX = re.compile("[^\0-\u017f–—‘’“”…]")


def write_latex(frame: pd.DataFrame, caption: str, path: Path) -> bool:
    """Write a rounded booktabs table for LaTeX to input.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    caption : str
        Plain text, which is escaped.
    path : Path
        The file to create or replace.

    Returns
    -------
    bool
        False if the table has over 30 columns or 500 rows, and so was not written. A paper's
        table, with cells such as "0.049 (0.003)", may have any number of rows.
    """
    if not 0 < frame.shape[1] <= MAX_LATEX_COLUMNS:
        return False
    printed = [is_printed(column) for _, column in frame.items()]
    if len(frame) > MAX_LATEX_ROWS and not any(printed):
        return False
    columns = [(str(n), *cells) for n, cells in zip(frame, rounded_columns(frame), strict=True)]
    kinds = [
        "n" if t.kind in "fiu" else "r" if p else "l"
        for t, p in zip(frame.dtypes, printed, strict=True)
    ]
    # A paper's table has several columns of labels, and the first heads its groups of rows.
    labels = max(printed.index(True), 1) if any(printed) else 1
    headings: Sequence[str] = ()
    if labels > 1 and kinds[0] == "l":
        (_, *headings), columns, kinds, labels = columns[0], columns[1:], kinds[1:], labels - 1
    # Points and brackets are narrow enough to make up for the gap between columns.
    widths = [
        min(max(map(len, cells)), WRAP_ABOVE) + 2 * (kind != "r")
        for cells, kind in zip(columns, kinds, strict=True)
    ]
    parts = [
        _part([columns[j] for j in run], [kinds[j] for j in run], headings)
        for run in _split(widths, labels)
    ]
    title = rf"\caption{{{_text(caption)}}}"
    size = SMALL_PRINT if sum(widths) > CHARACTERS_ON_A_LINE else ""
    if sum(len(body) + 2 for *_, body in parts) > ROWS_ON_A_PAGE:
        packages, lines = "booktabs,longtable", [rf"\begingroup{size}"]
        for index, (alignment, head, body) in enumerate(parts):
            lines += [r"\addtocounter{table}{-1}"] if index else []
            lines += [rf"\begin{{longtable}}{{{alignment}}}"]
            lines += [r"\caption[]{Continued.} \\" if index else rf"{title} \\"]
            lines += [*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"]
            lines += [*body, r"\end{longtable}"]
        lines += [r"\endgroup"]
    else:
        packages, lines = "booktabs", [r"\begin{table}", rf"\centering{size}", title]
        for index, (alignment, head, body) in enumerate(parts):
            lines += [r"\par\medskip"] if index else []
            lines += [rf"\begin{{tabular}}{{{alignment}}}", *head, *body]
            lines += [r"\bottomrule", r"\end{tabular}"]
        lines += [r"\end{table}"]
    text = "\n".join(lines)
    needs = rf"% Needs \usepackage{{{packages}}}"
    if BEYOND_PDFLATEX.search(text):
        needs += ", and XeLaTeX or LuaLaTeX with a font that has the table's letters"
    path.write_text(f"{needs}.\n{text}\n", encoding="utf-8", newline="\n")
    return True


def _split(widths: list[int], labels: int) -> list[list[int]]:
    """The columns in runs that each fit a line of small print. Each repeats the labels."""
    runs = [list(range(labels))]
    for column in range(labels, len(widths)):
        if (
            len(runs[-1]) > labels
            and sum(widths[j] for j in [*runs[-1], column]) > CHARACTERS_IN_SMALL
        ):
            runs.append(list(range(labels)))
        runs[-1].append(column)
    return runs


def _part(
    columns: list[tuple[str, ...]], kinds: list[str], headings: Sequence[str]
) -> tuple[str, list[str], list[str]]:
    """The alignment, the head and the body of some columns, each of which starts with its name.

    A column's kind is n for numbers, r for numbers as text, or l for other text.
    Each row may have a heading, which is written where it changes.
    """
    alignment, written = "", []
    for (name, *cells), kind in zip(columns, kinds, strict=True):
        wraps = max(map(len, [name, *cells])) > WRAP_ABOVE
        alignment += r"p{0.42\linewidth}" if wraps else kind.replace("n", "r")
        written.append([_text(name), *map(_number if kind == "n" else _text, cells)])
    names, *rows = (_line(row) for row in zip(*written, strict=True))
    body = []
    for index, row in enumerate(rows):
        if headings and (not index or headings[index] != headings[index - 1]):
            heading = rf"\multicolumn{{{len(kinds)}}}{{l}}{{\emph{{{_text(headings[index])}}}}}"
            body.append(rf"\addlinespace {heading} \\*")
        body.append(row)
    return alignment, [r"\toprule", names, r"\midrule"], body


def _line(cells: tuple[str, ...]) -> str:
    line = " & ".join(cells) + r" \\"
    return "{}" + line if line.startswith("(") else line


def _text(text: str) -> str:
    escaped = unicodedata.normalize("NFC", text).translate(REPLACEMENTS)
    return LIGATURE.sub(r"\1{}", escaped)


def _number(cell: str) -> str:
    mantissa, _, exponent = cell.replace("inf", r"\infty").partition("e")
    if exponent:
        return rf"${mantissa} \times 10^{{{exponent}}}$"
    return f"${mantissa}$" if mantissa.startswith(("-", "<", "\\")) else mantissa
