"""A Transform, and the `op_*` helpers that each give one of its edits."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NotRequired, TypedDict

from savflow.builders.conditions import Condition, column_in_formula, condition_formula
from savflow.builders.nodes import (
    ColumnSpec,
    NodeDict,
    Sorts,
    listing,
    meaning_of,
    node_of,
    one_of,
    refusal,
    sort_of,
)
from savflow.core.columns import DATE, INTEGER, NUMBER, SAVANT_TYPES, STRING, TEMPORAL
from savflow.formula import Expr, fn, lit, parse, template
from savflow.formula import case as case_
from savflow.formula.tree import CASTS, Arithmetic, Value
from savflow.kinds.support.values import typed_value, value_hint
from savflow.steps.edit import Calculate, Edit, Entry, Rename
from savflow.steps.support import windows
from savflow.steps.support.dataset import EXCEL_SERIAL, Parsing, SourceColumn
from savflow.steps.support.parsing import parsing_formula

Constant = Value | date

_CAST_TYPES = {function.lower(): data_type for data_type, function in CASTS.items()}
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_KEY_CASES = {"upper": "UPPER(@key)", "lower": "LOWER(@key)", "preserve": "@key"}


class WindowCalc(TypedDict):
    params: dict[str, object]


class EditDict(TypedDict):
    """One entry of a Transform's `edits` in Savant's file."""

    mode: str
    action: str
    tgtCol: ColumnSpec
    expression: str
    replaceTgt: NotRequired[str]
    calc: NotRequired[WindowCalc]


def edit_node(
    name: str,
    ops: Sequence[EditDict] | None = None,
    modify: Mapping[str, Mapping[str, str]] | None = None,
    drop: Sequence[str] | None = None,
    order: Sequence[str] | None = None,
    description: str = "",
) -> NodeDict:
    """A Transform: `ops` in order, then `modify` as `{column: {"name": …, "dataType": …}}`."""
    edits = listing("ops", ops)
    for column, change in (modify or {}).items():
        for key in change:
            one_of("a key of modify", key, ("name", "dataType"))
        new_name = change.get("name", column)
        if new_name != column:
            edits.append(op_rename(column, new_name))
        if "dataType" in change:
            edits.append(op_retype(new_name, CASTS[one_of("dataType", change["dataType"], CASTS)].lower()))
    step = Edit((), tuple(listing("drop", drop)), tuple(listing("order", order)))
    return node_of(name, step, description, {"edits": edits})


def op_expr(
    tgt: str,
    expression: Expr | str,
    dtype: str = "string",
    action: str = "add_col",
    replace_tgt: str | None = None,
) -> EditDict:
    """Adds a column from a formula, or with `action="replace"` puts it in the place of `replace_tgt`."""
    replaces = meaning_of("action", action, {"add_col": None, "replace": replace_tgt or tgt})
    return _config(Calculate(tgt, expression, replaces, one_of("dtype", dtype, SAVANT_TYPES)))


def op_transform(new: str, src: str, expression: Expr | str, dt: str = "string") -> EditDict:
    """Puts a formula's result in the place of `src`, under the name `new`."""
    return op_expr(new, expression, dt, "replace", src)


def op_rename(old: str, new: str, dt: str = "string") -> EditDict:
    """Renames a column in its place. It keeps its type, whatever `dt` says."""
    column_in_formula(old)
    return _config(Rename(old, new))


def op_retype(col: str, to: str = "to_number") -> EditDict:
    """Converts a column in its place."""
    data_type = meaning_of("to", to, _CAST_TYPES)
    return op_transform(col, col, column_in_formula(col).cast(data_type), data_type)


def op_cast(tgt: str, src: str, to: str = "to_number") -> EditDict:
    """Adds a converted copy of a column."""
    data_type = meaning_of("to", to, _CAST_TYPES)
    return op_expr(tgt, column_in_formula(src).cast(data_type), data_type)


def op_const(tgt: str, value: Constant, dtype: str = "string") -> EditDict:
    """Adds a column with one value on every row."""
    return op_expr(tgt, _constant(value, dtype), dtype)


def op_default_constant(tgt: str, src: str, default: Constant, dt: str = "string") -> EditDict:
    """Adds a copy of a column, with `default` where that is null."""
    formula = template("COALESCE(@x,@default)", x=column_in_formula(src), default=_constant(default, dt))
    return op_expr(tgt, formula, dt)


def op_arith(
    tgt: str, left: str, op: str, right: Constant, right_is_const: bool = False, dt: str = "number"
) -> EditDict:
    """Adds `left op right`, where `op` is add, sub, mul or div."""
    if right_is_const:
        operand = _constant(right, "number")
    elif isinstance(right, str):
        operand = column_in_formula(right)
    else:
        raise refusal(f"{right!r} is not a column's name", "for a constant, add right_is_const=True")
    return op_expr(tgt, Arithmetic((column_in_formula(left), operand), (meaning_of("op", op, _SIGNS),)), dt)


def op_avg(tgt: str, fields: Sequence[str]) -> EditDict:
    """Adds the mean of several columns, which is null if any of them is."""
    columns = [column_in_formula(field) for field in listing("fields", fields)]
    if len(columns) < 2:
        raise refusal("`op_avg` needs two columns or more", "to average over rows, use `summarize`")
    return op_expr(tgt, sum(columns[1:], columns[0]) / len(columns), "number")


def op_date_diff(tgt: str, end_date: str, start_date: str, unit: str = "day") -> EditDict:
    """Adds the number of whole units from `start_date` to `end_date`."""
    unit = one_of("unit", unit.strip().lower(), ("day", "week", "month", "quarter", "year"))
    end, start = map(column_in_formula, (end_date, start_date))
    return op_expr(tgt, template("DATE_DIFF(@end,@start,@unit)", end=end, start=start, unit=unit), "integer")


def op_case(
    tgt: str, cases: Sequence[tuple[Condition | str, Constant]], default: Constant, dtype: str = "string"
) -> EditDict:
    """Adds the value of the first case that is true. A case's test is a `cond` or a formula."""
    branches = [(condition_formula(test), _constant(value, dtype)) for test, value in listing("cases", cases)]
    if not branches:
        raise refusal("`op_case` needs a case", "for one fixed value, use `op_const`")
    otherwise = lit(None) if default is None else _constant(default, dtype)
    return op_expr(tgt, case_(branches, otherwise), dtype)


def op_count_if(tgt: str, condition: Condition | str, dtype: str = "integer") -> EditDict:
    """Adds 1 where the condition is true, and else 0, to be summed."""
    return op_case(tgt, [(condition, 1)], 0, one_of("dtype", dtype, (INTEGER, NUMBER)))


def op_json_field(tgt: str, src: str, path: str, dt: str = "string") -> EditDict:
    """Adds the value at a path in JSON text, converted to `dt`."""
    text = template("JSON_FIELD(@json,@path)", json=column_in_formula(src), path=path)
    return op_expr(tgt, text if dt == "string" else text.cast(one_of("dt", dt, CASTS)), dt)


def op_json_number(tgt: str, src: str, path: str) -> EditDict:
    """Adds the number at a path in JSON text."""
    return op_json_field(tgt, src, path, "number")


def op_normalized_join_key(tgt: str, src: str, *, case: str = "upper") -> EditDict:
    """Adds a column as trimmed text in one case (upper, lower or preserve), to join on."""
    wrapper = meaning_of("case", case, _KEY_CASES)
    return op_expr(tgt, template(wrapper, key=fn.trim(column_in_formula(src).cast(STRING))))


def op_excel_serial_date(tgt: str, src: str, dtype: str = "date", src_dtype: str = "integer") -> EditDict:
    """Turns Excel's count of days into a date or a datetime, in the column's place."""
    column, data_type = column_in_formula(src), one_of("dtype", dtype, TEMPORAL)
    formula = parsing_formula(SourceColumn(src, src, data_type, Parsing(format=EXCEL_SERIAL))) or lit(None)
    if (data_type, src_dtype) == (DATE, NUMBER):
        formula = formula.transform(lambda node: fn.floor(node) if node == column else node)
    return op_transform(tgt, src, formula, data_type)


def op_window(
    tgt: str,
    calc: str,
    sorts: Sorts | None = None,
    partitions: Sequence[str] | None = None,
    arg_field: str | None = None,
    params: Mapping[str, object] | None = None,
) -> EditDict:
    """Adds a window calculation. `params` has Savant's keys: `offset`, `ntile`, `isBackFill`, `delimeter`."""
    calc, params = one_of("calc", calc, windows.CALCS), params or {}
    if calc in windows.NUMBERING and arg_field is not None:
        raise refusal(f"`{calc}` takes no `arg_field`", "name the columns that order the rows in `sorts`")
    if calc == "NTILE" and "ntile" not in params:
        raise refusal("`NTILE` needs the number of buckets", 'add params={"ntile": 4}')
    partition_by = tuple(listing("partitions", partitions))
    edit = _config(windows.Window(tgt, calc, arg_field, partition_by, sort_of("sorts", sorts)))
    for key, value in params.items():
        edit["calc"]["params"][one_of("a key of params", key, edit["calc"]["params"])] = value
    return edit


def _config(entry: Entry) -> EditDict:
    config: EditDict = Edit((entry,)).config()["edits"][0]
    return config


def _constant(value: Constant, dtype: str) -> Expr:
    """Text and None are converted to `dtype`. Other values keep their own type."""
    data_type = one_of("dtype", dtype, SAVANT_TYPES)
    if data_type == STRING or not isinstance(value, str | None):
        return lit(value) if isinstance(value, Constant) else _exact(value)
    if value is None:
        return lit(None).cast(data_type)
    if typed := typed_value(value, data_type):
        return typed
    raise refusal(f"{value!r} cannot be read as {data_type}", value_hint(data_type))


def _exact(value: object) -> Expr:
    if isinstance(value, Decimal):
        return parse(format(value, "f"))
    raise refusal(f"{value!r} cannot be a constant", "give text, a number, a date, True, False or None")
