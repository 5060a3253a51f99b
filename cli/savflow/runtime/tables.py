"""Tables on their way into and out of a node, so that types survive the trip."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from savflow.runtime import decimals
from savflow.runtime.protocol import Columns, Input, NodeError, OutputTable, Reply, WrittenTable, quoted, warn

_ARROW_TYPES = {
    "string": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "boolean": pa.bool_(),
    "binary": pa.binary(),
}
# What is delivered, and what it may be declared as provided that no value changes.
_CONVERTIBLE = {("integer", "number"), ("number", "integer"), ("date", "datetime"), ("datetime", "date")}


def read(source: Input) -> Any:
    table = pq.ParquetFile(source["path"]).read()
    names = [name for name, _ in source["columns"]]
    # A decimal is stored with fewer digits where it fits, and a node's types must not depend on that.
    columns = [
        column.cast(decimals.stored_type(column.type.scale)) if pa.types.is_decimal(column.type) else column
        for column in table.columns[: len(names)]
    ]
    return pa.Table.from_arrays(columns, names)


def as_pandas(table: Any) -> Any:
    """Whole numbers and booleans that have blanks get pandas' nullable types, and dates get `.dt`."""
    import pandas as pd

    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_date(column.type):
            column = column.cast(pa.timestamp("s"))  # the unit marks it as a date, whatever it is renamed to
        columns[name] = column.to_pandas(types_mapper=nullable.get if column.null_count else None)
    return pd.DataFrame(columns)


def as_polars(table: Any) -> Any:
    import polars

    return polars.from_arrow(table)


FRAMES: dict[str, Callable[[Any], Any]] = {"pandas": as_pandas, "polars": as_polars, "arrow": lambda it: it}


def write(result: Any, output: OutputTable, inputs: Sequence[Input], reply: Reply) -> WrittenTable:
    """Stores what a node returned, in savflow's types and checked against the declared columns."""
    found = _by_key(_columns_of(result))
    declared = {_key(name): (name, type_) for name, type_ in output["declared"] or ()}
    if missing := [name for key, (name, _) in declared.items() if key not in found]:
        message = f"`columns` declares {quoted(missing)}, which the node does not return"
        help = f"it returns {quoted(name for name, _ in found.values())}; correct `columns`, or the code"
        raise NodeError("undelivered-column", message, help)
    extra = [key for key in found if key not in declared]

    arrived = {name: type_ for source in inputs for name, type_ in source["columns"] if type_ != "unknown"}
    columns: Columns = []
    arrays = []
    for key in (*declared, *extra):
        name, array = found[key]
        name, wanted = declared.get(key, (name, None))
        try:
            type_, array = _typed(name, array, wanted, arrived.get(name), reply)
        except pa.ArrowException as error:
            message = f"`{name}` cannot be stored: {error}"
            raise NodeError("invalid-result", message, "convert it to text, a number or a date") from None
        columns.append((name, type_))
        arrays.append(array)
    if extra and output["declared"] is not None:
        more = ", ".join(f"`{name}` ({type_})" for name, type_ in columns[len(declared) :])
        message = f"the node also returns {more}, which Savant will not read"
        warn(reply, "undeclared-column", message, "add them to `columns`, or leave them out")
    table = pa.table(arrays, names=[f"c{index}" for index in range(len(arrays))])
    pq.write_table(table, output["path"], store_schema=False)
    return WrittenTable(columns=columns, row_count=table.num_rows)


def _columns_of(result: Any) -> Iterator[tuple[str, Any]]:
    classes = {(each.__module__.partition(".")[0], each.__name__) for each in type(result).__mro__}
    if ("pandas", "DataFrame") in classes:
        return _pandas_columns(result)
    if ("polars", "LazyFrame") in classes:
        result = result.collect().to_arrow()
    elif ("polars", "DataFrame") in classes:
        result = result.to_arrow()
    elif isinstance(result, pa.RecordBatchReader):
        result = result.read_all()
    if isinstance(result, pa.Table | pa.RecordBatch):
        return zip(result.schema.names, result.columns, strict=True)
    returned = "nothing" if result is None else f"a value of type `{type(result).__name__}`"
    help = "return a pandas or Polars DataFrame, or an Arrow Table"
    raise NodeError("invalid-result", f"the node returned {returned}, not a table", help)


def _pandas_columns(frame: Any) -> Iterator[tuple[str, Any]]:
    import pandas as pd

    # After `groupby`, the index has the keys. One with no name only numbers the rows.
    keys = [name for name in frame.index.names if name is not None and name not in frame.columns]
    for label, series in (frame.reset_index(keys) if keys else frame).items():
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        kind = series.cat.categories.dtype if isinstance(series.dtype, pd.CategoricalDtype) else series.dtype
        if isinstance(kind, pd.IntervalDtype | pd.PeriodDtype):
            series = series.astype(object).map(str, na_action="ignore")
        if kind == "object" and pd.api.types.infer_dtype(series).startswith("mixed"):
            series = _without_stray_numbers(series)
        try:
            yield name, pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError) as error:
            message = f"the values of `{name}` do not fit one type: {error}"
            raise NodeError("invalid-result", message, "convert them, as with `.astype(str)`") from None


def _without_stray_numbers(series: Any) -> Any:
    """`fillna(0.0)` leaves floats among decimals, and Arrow takes only one or the other."""
    if not any(isinstance(value, Decimal) for value in series):
        return series
    return series.map(lambda it: decimals.of_float(it) if isinstance(it, float) else it, na_action="ignore")


def _by_key(columns: Iterator[tuple[str, Any]]) -> dict[str, tuple[str, Any]]:
    found: dict[str, tuple[str, Any]] = {}
    for name, array in columns:
        if not _key(name):
            raise NodeError("unusable-name", "the node returned a column with a blank name", "name it")
        if _key(name) in found:
            message = f"the node returned two columns with one name: `{found[_key(name)][0]}` and `{name}`"
            raise NodeError("column-exists", message, "rename one; Savant ignores case and outer spaces")
        found[_key(name)] = name, array
    if not found:
        raise NodeError("invalid-result", "the node returned a table with no columns", "return at least one")
    return found


def _key(name: str) -> str:
    return name.strip().casefold()


def _typed(name: str, array: Any, wanted: str | None, arrived: str | None, reply: Reply) -> tuple[str, Any]:
    """`arrived` is the type of the input column of that name."""
    in_seconds = array.type == pa.timestamp("s")
    untyped = pa.types.is_null(array.type)
    scale = decimals.scale_of(wanted)
    if pa.types.is_decimal(array.type):
        scale = scale if wanted else decimals.undeclared_scale(array.type, arrived)
        if scale is not None:
            return f"decimal({scale})", decimals.to_decimal(name, array, scale)
        if wanted == "integer":
            return wanted, _whole_numbers(name, array)
    type_, array = _natural(array)
    if type_ == "number":
        if infinite := pc.sum(pc.is_inf(array)).as_py():
            message = f"`{name}` is infinite in {infinite:,} of its rows, which are left blank"
            warn(reply, "cast-blanked", message, "guard against dividing by zero")
        # With `None` for the blank, pyarrow would import pandas.
        array = pc.if_else(pc.is_finite(array), array, pa.nulls(len(array), array.type))
    if array.null_count == len(array) and (wanted or untyped):
        type_ = wanted or arrived or type_
        return type_, pa.nulls(len(array), _arrow_type(type_))
    if scale is not None and type_ in ("integer", "number"):
        return f"decimal({scale})", decimals.to_decimal(name, array, scale)
    if wanted is None and type_ == "datetime" and (in_seconds or arrived == "date"):
        dates = array.cast(pa.date32())
        return ("date", dates) if _first_changed(array, dates) is None else (type_, array)
    if wanted is None or wanted == type_:
        return type_, array

    help = f"declare it as `{type_}`, or convert it before returning it"
    if (type_, wanted) not in _CONVERTIBLE:
        raise NodeError(
            "type-mismatch", f"`{name}` is declared as {wanted}, but is returned as {type_}", help
        )
    converted = array.cast(_ARROW_TYPES[wanted], safe=False)
    if (example := _first_changed(array, converted)) is not None:
        raise NodeError("type-mismatch", f"`{name}` is declared as {wanted}, but contains `{example}`", help)
    return wanted, converted


def _arrow_type(type_: str) -> Any:
    scale = decimals.scale_of(type_)
    return _ARROW_TYPES[type_] if scale is None else decimals.stored_type(scale)


def _whole_numbers(name: str, array: Any) -> Any:
    """From decimals, and not by way of floats, which would change a long one."""
    converted = array.cast(pa.int64(), safe=False)
    for value, whole in zip(array.to_pylist(), converted.to_pylist(), strict=True):
        if value != whole:
            message = f"`{name}` is declared as integer, but contains `{value:f}`"
            raise NodeError("type-mismatch", message, "declare it as a decimal, or round it")
    return converted


def _first_changed(array: Any, converted: Any) -> Any:
    changed = array.filter(pc.not_equal(array, converted.cast(array.type, safe=False)))
    return changed[0].as_py() if len(changed) else None


def _natural(array: Any) -> tuple[str, Any]:
    """The nearest of savflow's types. Lists and structs become JSON text, and the rest plain text."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _natural(array.cast(kind.value_type))
    if types.is_decimal(kind) or types.is_float32(kind):
        # By way of text, or 0.1 would come out as 0.10000000149.
        return "number", array.cast(pa.string()).cast(pa.float64())
    if types.is_timestamp(kind):
        return "datetime", array.cast(_ARROW_TYPES["datetime"], safe=False)
    for type_, tests in {
        "string": (types.is_string, types.is_large_string, types.is_string_view, types.is_null),
        "integer": (types.is_integer,),
        "number": (types.is_floating,),
        "date": (types.is_date,),
        "boolean": (types.is_boolean,),
        "binary": (types.is_binary, types.is_large_binary, types.is_fixed_size_binary),
    }.items():
        if any(test(kind) for test in tests):
            return type_, array.cast(pa.large_string() if type_ == "string" else _ARROW_TYPES[type_])
    to_text = _as_json if types.is_nested(kind) else str
    return "string", pa.array([None if it is None else to_text(it) for it in array.to_pylist()], pa.string())


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
