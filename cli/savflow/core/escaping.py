"""Text in a CSV file that a spreadsheet would evaluate, and the `'` that keeps it text.

The patterns are valid in both Python and DuckDB, and match from the start of a cell.
"""

import re

_SPACE = "[ \t\r\n]*"
_SIGN = "[-+－＋]"
_FORMULA_START = "[=@＝＠]"
_CALL_OR_REFERENCE = (
    r"[A-Za-z_][A-Za-z0-9_.]*[(|!]|\$?[A-Za-z]{1,3}\$?[0-9]+\b|\$?[A-Za-z]{1,3}:\$?[A-Za-z]{1,3}\b"
    r"|'[^']*'!|\[[^\]]*\][^ ]*!|@"
)

# Text that already starts with `'` gets one more, so that taking one off always gives the true value.
# A negative number or a lone dash is shown as it is.
EVALUATED = f"(?s)^'*{_SPACE}({_FORMULA_START}|{_SIGN})"
SHOWN_AS_IS = r"^-([0-9]+([.,][0-9]+)*)?$"
# `+44 20` and `-adj` are misread by a spreadsheet, but cannot make it do anything.
RUNS_A_FORMULA = f"(?s)^{_SPACE}({_FORMULA_START}.|{_SIGN}(.*[-+*/^&=<>(,;])?{_SPACE}({_CALL_OR_REFERENCE}))"


def unescaped(cell: str) -> str:
    is_escaped = (
        cell.startswith("'") and re.match(EVALUATED, cell[1:]) and not re.match(SHOWN_AS_IS, cell[1:])
    )
    return cell[1:] if is_escaped else cell
