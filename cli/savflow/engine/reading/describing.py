"""Drafts a source from a file, deciding each type on all of its rows."""

from __future__ import annotations

import re
from contextlib import closing
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from savflow.core.columns import TEMPORAL, DataType, name_key
from savflow.core.diagnostics import counted, failure, listed
from savflow.core.registry import Json
from savflow.core.yaml_write import inline
from savflow.engine.database import Database, path_literal
from savflow.engine.reading import files_at
from savflow.engine.reading.delimited import Delimited, likely_encoding, wrong_encoding
from savflow.engine.reading.grid import Grid
from savflow.engine.reading.headers import UNNAMED, filled, looks_like_data, loose_key
from savflow.engine.reading.opening import has_values, open_grids, scan
from savflow.engine.reading.spellings import Texts, date_spellings, declaration, number_spellings
from savflow.steps.dataset import PLAIN, DataFile, Parsing, file_type
from savflow.steps.source import Source

# Leading zeros, more digits than a number keeps, a telephone number, or the likes of 12E4.
_CODE = r"0[0-9]+([.,][0-9]+)?|[0-9]{16,}|\+[0-9]{9,}|[0-9]+[eE][0-9]+"
_TOTAL = re.compile(r"(?i)\W*((grand |sub-?)?totals?|sum|summe|gesamt)\b")


class Description(NamedTuple):
    keys: Json  # of a source node, all but `kind` and `name`
    notes: list[str]  # what was guessed or left undecided, for the user to review


class _Guess(NamedTuple):
    options: list[tuple[DataType, Parsing]]  # several where the values can be read in several ways
    note: str = ""


def describe(root: Path, path: str, sheet: str | None = None) -> Description:
    """`path` is from the project's root, and may be a pattern."""
    files = files_at(root, path)
    kind = file_type(files[0].name)
    keys: Json = {"path": path}
    if sheet is not None and kind not in ("excel", "ods"):
        raise failure("invalid-value", f"`{files[0].name}` has no sheets", "leave out `--sheet`")
    if kind in ("pdf", "image", "xml"):
        reader = "an `xml`" if kind == "xml" else "a `vision`"
        return Description(keys, [f"Each file is one row. Read its column `Content` with {reader} node."])
    with closing(Database()) as database:
        notes: list[str] = []
        layout = _layout(files, DataFile(path, sheet), database, keys, notes)
        grids = [grid for file in files for grid in open_grids(file, Source("", file=layout), database)]
        keys["columns"] = _columns(grids, database, notes, keys.get("delimiter") == ";")
        return Description(keys, notes)


def _layout(
    files: list[Path], layout: DataFile, database: Database, keys: Json, notes: list[str]
) -> DataFile:
    """Adds to `keys` how the first file is laid out."""
    first, kind = files[0], file_type(files[0].name)
    if kind in ("excel", "ods"):
        from savflow.engine.reading.workbooks import filled_sheets

        sheets = [] if layout.sheet else filled_sheets(first)
        if len(sheets) > 1:
            notes.append(
                f"This reads the first of the sheets {listed(sheets, 30)}. Choose another with `--sheet`."
            )
        keys["sheet"] = layout.sheet or next(iter(sheets), None)
        layout = layout._replace(sheet=keys["sheet"])
    elif kind != "parquet":
        for file in files:
            encoding = likely_encoding(file)
            if encoding is None:
                raise wrong_encoding(file, "utf-8")
            if encoding != "utf-8":
                layout, keys["encoding"] = layout._replace(encoding=encoding), encoding
                notes.append(f"The file is not UTF-8, and {encoding} is a guess: check the accented letters.")
                break
    grid = next(open_grids(first, Source("", file=layout), database))
    if isinstance(grid, Delimited) and grid.delimiter != (
        "\t" if first.suffix.lower() in (".tsv", ".tab") else ","
    ):
        keys["delimiter"] = grid.delimiter
    if grid.header_index:
        keys["skip_rows"] = grid.header_index
        notes.append(
            f"The table is taken to start in row {grid.header_index + 1}, under {counted(grid.header_index, 'row')} of titles."
        )
    top = [row for row in grid.head[grid.header_index :] if filled(row)][:2]
    if len(top) == 2 and looks_like_data(*top):
        layout, keys["header"] = layout._replace(header=False), False
        notes.append(
            "The first row looks like data, so there is taken to be no header. Name the columns with `from`."
        )
    return layout


def _columns(grids: list[Grid], database: Database, notes: list[str], semicolons: bool) -> Json:
    cells: dict[str, list[tuple[Grid, int, Path]]] = {}
    for grid in grids:
        part = _as_text(grid, database)
        notes += _row_notes(grid, part, database)
        keys = [loose_key(name) for name in grid.names]
        for position, (name, key) in enumerate(zip(grid.names, keys, strict=True)):
            cells.setdefault(name if keys.count(key) > 1 else key, []).append((grid, position, part))
    guesses: dict[str, _Guess] = {}
    optional = set()
    for places in cells.values():
        header = places[0][0].names[places[0][1]]
        selects = (
            f"SELECT t{position} AS v FROM read_parquet({path_literal(part)})" for _, position, part in places
        )
        texts = Texts(f"({' UNION ALL '.join(selects)})", database)
        if texts.where() or not UNNAMED.fullmatch(header) or len(cells) == 1:
            stored = {kind for grid, position, _ in places for kind in grid.native.get(position, ())}
            guesses[header] = _guess(texts, stored, file_type(grids[0].path.name) == "excel", header)
            optional |= {header} if len(places) < len(grids) else set()
    habits = {_habit(*guess.options[0]) for guess in guesses.values() if len(guess.options) == 1}
    if not semicolons and "decimal ," not in habits:
        habits.add("plain")
    columns: Json = {}
    for header, guess in guesses.items():
        name = _name_for(header, columns)
        option, note = _chosen(guess, habits)
        entry = declaration(*option) | ({"from": header} if name != header else {})
        entry |= {"required": False} if header in optional else {}
        columns[name] = entry if len(entry) > 1 else entry["type"]
        notes += [f"`{name}` {note}"] if note else []
    return columns


def _as_text(grid: Grid, database: Database) -> Path:
    part = database.scratch()
    scan(grid, {}, lambda relation: database.save(f"SELECT * FROM {relation} WHERE {has_values(grid)}", part))
    return part


def _row_notes(grid: Grid, part: Path, database: Database) -> list[str]:
    """Rows that would be counted with the data, and are likely not to belong there."""
    rows, connection = f"read_parquet({path_literal(part)}, file_row_number = true)", database.connection
    notes = []
    for *cells, _ in connection.execute(f"FROM {rows} ORDER BY file_row_number DESC LIMIT 3").fetchall():
        label = next(cell for cell in cells if cell and cell.strip())
        if _TOTAL.match(label) and not notes:
            notes.append(
                f"A row near the end starts with `{label[:40]}`. If it is a total, filter it out, or sums count twice."
            )
    named = [(index, name) for index, name in enumerate(grid.names) if not UNNAMED.fullmatch(name)]
    repeated = " AND ".join(f"trim(t{index}) = ?" for index, _ in named) or "false"
    if connection.execute(
        f"SELECT 1 FROM {rows} WHERE {repeated} LIMIT 1", [name for _, name in named]
    ).fetchall():
        notes.append(
            f"{grid.label} repeats its header among the rows. Remove those rows, or filter them out."
        )
    return notes


def _guess(texts: Texts, stored: set[type], in_workbook: bool, header: str) -> _Guess:
    text: list[tuple[DataType, Parsing]] = [("string", PLAIN)]
    if not texts.where():
        return _Guess(text, "is empty, so its type is not known.")
    if options := _options(texts, stored, in_workbook):
        dated = options == [("integer", PLAIN)] and re.search(r"(?i)\bdat(e|um)\b", header.replace("_", " "))
        for pattern, written in (
            ("[2-6][0-9]{4}", "excel"),
            ("(19|20)[0-9]{2}[01][0-9][0-3][0-9]", "%Y%m%d"),
        ):
            if dated and texts.all_match(pattern):
                return _Guess(options, f"may hold dates. If so, declare {_shown('date', Parsing(written))}.")
        return _Guess(options)
    if (code := texts.matching(_CODE)) and texts.all_match("[-+]?[0-9.,eE]+"):
        return _Guess(text, f"stays text, which keeps a value such as {code[0].strip()} whole.")
    words = [
        *dict.fromkeys(
            word.strip() for word in texts.where("NOT regexp_matches(v, '[0-9]') OR v = '#DIV/0!'", 2000)
        )
    ]
    if 0 < len(words) <= 3 and (rest := texts.without(words)).where():
        options = _options(rest, stored - {str}, in_workbook)
        if options:
            declared = " or ".join(
                _shown(type_, parsing._replace(blanks=(*words,))) for type_, parsing in options
            )
            return _Guess(
                text, f"stays text because of {listed(words)}. If that means no value, declare {declared}."
            )
    first = texts.where(most=200)
    valued = [
        value for value in first if re.fullmatch(r"[-+(]?[^\w\s]?[0-9][0-9.,/' -]*[^\w\s]?", value.strip())
    ]
    if len(valued) * 2 > len(first) and not re.search(
        r"(?i)code|id\b|no\b|number|phone|zip|account|ref", header
    ):
        return _Guess(
            text, "stays text: its values look like numbers or dates, but are not all written one way."
        )
    return _Guess(text)


def _options(texts: Texts, stored: set[type], in_workbook: bool) -> list[tuple[DataType, Parsing]]:
    if texts.all_match("(?i)true|false"):
        return [("boolean", PLAIN)]
    for type_, clock in zip(TEMPORAL, ("", " %H:%M:%S"), strict=True):
        if texts.all_fit(type_):
            # In a workbook a plain `date` means Excel's own dates, so text has to say how it is written.
            as_text = Parsing(f"%Y-%m-%d{clock}")
            if not in_workbook or stored & {date, datetime} or not texts.all_fit(type_, as_text):
                return [(type_, PLAIN)]
            return [(type_, as_text)]
    if not texts.all_match(".*[0-9].*") or (stored != {float} and texts.matching(_CODE)):
        return []
    if texts.all_match("[-+]?[0-9]{1,18}"):
        return [("integer", PLAIN)]
    if stored and str not in stored and texts.all_fit("number"):
        return [("number", PLAIN)]
    if spellings := number_spellings(texts):
        if len(spellings) > 1 and not texts.matching(".*[0-9][.,][0-9].*"):
            spellings = spellings[:1]  # with no mark to read, both ways agree
        return [("number", parsing) for parsing in spellings]
    # Dots are not used with the month first.
    return [option for option in date_spellings(texts) if not str(option[1].format).startswith("%m.")]


def _habit(data_type: DataType, parsing: Parsing) -> str:
    """What a column shows of the way that the whole file is written."""
    if data_type == "number":
        return f"decimal {parsing.decimal}"
    return (
        {"%d": "day first", "%m": "month first"}.get((parsing.format or "")[:2], "")
        if "%m" in (parsing.format or "")
        else ""
    )


def _chosen(guess: _Guess, habits: set[str]) -> tuple[tuple[DataType, Parsing], str]:
    if len(guess.options) == 1:
        return guess.options[0], guess.note
    if guess.options[0][1] == PLAIN and "plain" in habits:
        return guess.options[0], ""
    likely = [option for option in guess.options if _habit(*option) in habits]
    if len(likely) == 1:
        others = " or ".join(_shown(*option) for option in guess.options if option != likely[0])
        return likely[
            0
        ], f"can be read two ways, and follows the rest of the file. The other way is {others}."
    either = " or ".join(_shown(*option) for option in guess.options)
    return ("string", PLAIN), f"can be read two ways, so it stays text. Declare {either}."


def _shown(data_type: DataType, parsing: Parsing) -> str:
    return f"`{inline(declaration(data_type, parsing))}`"


def _name_for(header: str, columns: Json) -> str:
    """A name that a formula can spell: on one line, and with no backtick."""
    stem = (
        " ".join("".join(filter(str.isprintable, " ".join(header.split()))).replace("`", "'").split())
        or "Column"
    )
    taken = set(map(name_key, columns))
    return next(
        name
        for number in range(1, len(taken) + 2)
        if name_key(name := f"{stem}_{number}" if number > 1 else stem) not in taken
    )
