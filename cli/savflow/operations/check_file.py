"""`check` of a Savant file."""

from savflow.core.diagnostics import SavflowError
from savflow.importing import savant_file
from savflow.operations.workspace import PathLike
from savflow.results import CheckResult
from savflow.savant.reading import load_savant_file


def check_file(path: PathLike) -> CheckResult:
    try:
        checked = savant_file.check_file(load_savant_file(path))
    except SavflowError as error:
        return CheckResult(list(error.diagnostics))
    return CheckResult(checked.diagnostics, len(checked.compiled), tuple(checked.unchecked))
