"""Changes values in YAML that a person wrote, leaving every other byte as it was.

Each function takes and gives the file's text, with its byte-order mark and line ends. The result is
read back, and refused unless it says exactly what was asked for.
"""

import json
import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

from savflow.core.diagnostics import KeyPath, Report, SavflowError, failure
from savflow.core.yaml_read import read_yaml
from savflow.core.yaml_spans import Span, YamlEntry, read_spans
from savflow.core.yaml_write import block, inline

_BOM = "\ufeff"
_ABSENT = object()


def set_value(text: str, path: KeyPath, value: Any) -> str:
    """Replaces or adds a value, with any mappings that lead to it. One past a list's end appends."""
    return _verified(text, path, value, lambda body: _set(body, path, value))


def delete_value(text: str, path: KeyPath) -> str:
    """Removes a key or a list's entry, if it is there."""
    return _verified(text, path, _ABSENT, lambda body: _delete(body, path))


def rename_key(text: str, path: KeyPath, name: str) -> str:
    """Gives the key at the end of `path` another name, in its place."""

    def rename(body: str) -> str:
        spans = _along(body, path)
        if len(spans) <= len(path):
            return body
        key = spans[-2].entries[spans[-2].index_of(path[-1]) or 0].key
        assert key is not None
        return body[: key.start] + _scalar_like(key, name, flow=True) + body[key.end :]

    return _on_body(text, rename)


def updated(text: str, old: Any, new: Any, path: KeyPath = ()) -> str:
    """Makes in `text` the changes that turn `old` into `new`, and no others.

    `old` may include defaults that the text omits, and the long form of what it abbreviates.
    """
    if _typed(old) == _typed(new):
        return text
    spans = _along(text.removeprefix(_BOM), path)
    here = spans[-1] if len(spans) > len(path) else None
    if here and here.shape == "mapping" and isinstance(old, dict) and isinstance(new, dict):
        return _updated_mapping(text, old, new, path)
    is_list = here and here.shape == "list" and isinstance(old, list) and isinstance(new, list)
    if here and is_list and len(here.entries) == len(old) and old and new:
        return _updated_list(text, old, new, path)
    return set_value(text, path, new)


def _updated_mapping(text: str, old: dict[str, Any], new: dict[str, Any], path: KeyPath) -> str:
    kept = [key for key in new if key in old]
    if path and (not kept or kept != [key for key in old if key in new]):
        return set_value(text, path, new)  # below the top, order can matter
    previous = None
    for key, value in new.items():
        if key in old:
            text = updated(text, old[key], value, (*path, key))
        elif len(spans := _along(text.removeprefix(_BOM), (*path, key))) > len(path) + 1:
            text = set_value(text, (*path, key), value)
        else:
            before = -1 if previous is None else spans[-1].index_of(previous)
            text = _inserted(text, path, len(spans[-1].entries) if before is None else before + 1, key, value)
        previous = key
    for key in old.keys() - new.keys():
        text = delete_value(text, (*path, key))
    return text


def _updated_list(text: str, old: list[Any], new: list[Any], path: KeyPath) -> str:
    matcher = SequenceMatcher(None, list(map(_typed, old)), list(map(_typed, new)), autojunk=False)
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        paired = min(end - start, new_end - new_start)
        for offset in range(new_end - new_start):
            index, value = start + offset, new[new_start + offset]
            if offset < paired:
                text = updated(text, old[index], value, (*path, index))
            else:
                text = _inserted(text, path, index, None, value)
        for index in reversed(range(start + paired, end)):
            text = delete_value(text, (*path, index))
    return text


def _inserted(text: str, path: KeyPath, index: int, key: str | None, value: Any) -> str:
    def insert(body: str) -> str:
        return _insert(body, _along(body, path), index, key, value)

    return _verified(text, (*path, index if key is None else key), value, insert, inserting=True)


def _set(body: str, path: KeyPath, value: Any) -> str:
    spans = _along(body, path)
    reached, missing = spans[-1], path[len(spans) - 1 :]
    for step in reversed(missing[1:]):
        value = {step: value}
    if not missing:
        return _replace(body, spans, value)
    if reached.shape in ("mapping", "list"):
        key = str(missing[0]) if reached.shape == "mapping" else None
        return _insert(body, spans, len(reached.entries), key, value)
    return _replace(body, spans, {missing[0]: value})


def _replace(body: str, spans: list[Span], value: Any) -> str:
    old, flow = spans[-1], any(span.style == "flow" for span in spans[:-1])
    if len(spans) == 1:
        return body[: old.start] + _lines(block(value), 0, body) + body[old.end :]
    several_lines = isinstance(value, str) and "\n" in value
    one_line = not (isinstance(value, dict | list) or several_lines) or old.style == "flow"
    typed_inline = old.style not in ("|", ">") and (not old.entries or old.style == "flow")
    if flow or (one_line and typed_inline):
        gap = " " if old.start == old.end else ""
        return body[: old.start] + gap + _scalar_like(old, value, flow) + body[old.end :]

    entry = next(entry for entry in spans[-2].entries if entry.value is old)
    start = body.index(":", entry.key.end) + 1 if entry.key else entry.start + 1
    rendered = _entry("k" if entry.key else None, value)[2 if entry.key else 1 :]
    first, newline, rest = rendered.partition("\n")
    comment = re.search(r"\s+#.*", body[max(start, old.end if typed_inline else 0) :].partition("\n")[0])
    end = _line_end(body, old.end)
    rendered = first + (comment[0].rstrip("\r") if comment else "") + newline + rest
    return body[:start] + _lines(rendered, _column(body, entry.start), body) + body[end:]


def _insert(body: str, spans: list[Span], index: int, key: str | None, value: Any) -> str:
    parent = spans[-1]
    entries = parent.entries
    if parent.style == "flow":
        item = inline([value])[1:-1] if key is None else inline({key: value})[1:-1]
        if not entries:
            return body[: parent.end - 1] + item + body[parent.end - 1 :]
        if index == 0:
            return f"{body[: entries[0].start]}{item}, {body[entries[0].start :]}"
        end = entries[index - 1].value.end
        return f"{body[:end]}, {item}{body[end:]}"
    rendered = _entry(key, value)
    if not entries:
        return body + _lines(("\n" if body[-1:].strip() else "") + rendered + "\n", 0, body)
    column = _column(body, entries[0].start)
    if index == 0:
        start = entries[0].start
        return body[:start] + _lines(rendered + "\n", column, body) + " " * column + body[start:]
    end = _line_end(body, entries[index - 1].value.end)
    return body[:end] + _lines("\n" + rendered, column, body) + body[end:]


def _delete(body: str, path: KeyPath) -> str:
    spans = _along(body, path)
    if len(spans) <= len(path):
        return body
    parent = spans[-2]
    entries, index = parent.entries, parent.index_of(path[-1]) or 0
    entry: YamlEntry = entries[index]
    if len(entries) == 1:
        return _replace(body, spans[:-1], {} if parent.shape == "mapping" else [])
    line_start = entry.start - _column(body, entry.start)
    after = body[entry.value.end : _line_end(body, entry.value.end)]
    if not body[line_start : entry.start].strip() and re.fullmatch(r"\s*,?\s*(#.*)?", after):
        line_end = body.find("\n", entry.value.end) + 1 or len(body)
        return body[:line_start] + body[line_end:]
    if index + 1 < len(entries):
        return body[: entry.start] + body[entries[index + 1].start :]
    return body[: entries[index - 1].value.end] + body[entry.value.end :]


def _along(body: str, path: KeyPath) -> list[Span]:
    """The document, then each value on the path that exists."""
    spans = [read_spans(body)]
    for step in path:
        index = spans[-1].index_of(step)
        if index is None:
            break
        spans.append(spans[-1].entries[index].value)
    return spans


def _scalar_like(old: Span, value: Any, flow: bool) -> str:
    """A value on one line, in the quotes that the old one had."""
    if isinstance(value, str) and value.isprintable() and old.style in ("'", '"'):
        single = "'" + value.replace("'", "''") + "'"
        return single if old.style == "'" else json.dumps(value, ensure_ascii=False)
    # Inside brackets, text with a comma needs quotes that it would not need elsewhere.
    return inline([value])[1:-1] if flow and isinstance(value, str) else inline(value)


def _entry(key: str | None, value: Any) -> str:
    """One entry of a block mapping or list, starting at the margin."""
    if key is not None:
        return block({key: value}).rstrip("\n")
    rendered = block([value]).rstrip("\n")
    return re.sub(r"(?m)^  ", "", rendered)


def _lines(rendered: str, column: int, body: str) -> str:
    """Indented from its second line on, with the file's own line ends."""
    indented = re.sub(r"\n(?=.)", "\n" + " " * column, rendered)
    return indented.replace("\n", "\r\n") if "\r\n" in body else indented


def _column(body: str, position: int) -> int:
    return position - body.rfind("\n", 0, position) - 1


def _line_end(body: str, position: int) -> int:
    return position + len(body[position:].partition("\n")[0].removesuffix("\r"))


def _typed(value: Any) -> str:
    """For comparing: unlike `==`, it tells 1 from true and sees the order of keys."""
    return json.dumps(value, default=str)


def _on_body(text: str, change: Callable[[str], str]) -> str:
    body = text.removeprefix(_BOM)
    _read(body)
    changed = (
        change(body.replace("\r", "\n")).replace("\n", "\r") if _ends_lines_in_cr(body) else change(body)
    )
    _read(changed)
    return text[: len(text) - len(body)] + changed


def _ends_lines_in_cr(body: str) -> bool:
    return "\r" in body and "\n" not in body


def _verified(
    text: str, path: KeyPath, value: Any, change: Callable[[str], str], inserting: bool = False
) -> str:
    changed = _on_body(text, change)
    as_read = value if value is _ABSENT else _read(block({"k": value}))["k"]
    if _read(changed) != _with(_read(text), path, as_read, inserting):
        raise _cannot_edit(
            f"`{'.'.join(map(str, path))}` is written in a way that savflow cannot change safely"
        )
    return changed


def _with(document: Any, path: KeyPath, value: Any, inserting: bool) -> Any:
    """What the document should read as after the change."""
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(document, list) and isinstance(step, int):
        if step >= len(document) or (inserting and not rest):
            added = [] if value is _ABSENT else [_with({}, rest, value, inserting)]
            return [*document[:step], *added, *document[step:]]
        inner = _with(document[step], rest, value, inserting)
        return [*document[:step], *([] if inner is _ABSENT else [inner]), *document[step + 1 :]]
    mapping = document if isinstance(document, dict) else {}
    if value is _ABSENT and step not in mapping:
        return document
    changed = mapping | {step: _with(mapping.get(step), rest, value, inserting)}
    return {key: entry for key, entry in changed.items() if entry is not _ABSENT}


def _read(text: str) -> Any:
    report = Report()
    document = read_yaml(re.sub("\r\n?", "\n", text.removeprefix(_BOM)), report)
    if report.findings:
        raise _cannot_edit(f"the file cannot be changed: {report.findings[0].message}")
    return document


def _cannot_edit(message: str) -> SavflowError:
    return failure("cannot-edit", message, "make this change by hand, or write out any YAML aliases first")
