"""`check` of a Savant file."""

from savflow.core.diagnostics import SavflowError
from savflow.importing.savant_file import open_savant_file
from savflow.operations.workspace import PathLike
from savflow.results import CheckResult


def check_file(path: PathLike) -> CheckResult:
    try:
        checked = open_savant_file(path)
    except SavflowError as error:
        return CheckResult(list(error.diagnostics))
    return CheckResult(checked.diagnostics, len(checked.compiled), tuple(checked.unchecked))
