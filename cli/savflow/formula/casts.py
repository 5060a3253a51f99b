"""Finds the casts in a typed formula that could lose a value, with the rows on which that matters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from savflow.core.columns import NUMBER, STRING, name_key
from savflow.formula.dates import text_read
from savflow.formula.functions import plain_form
from savflow.formula.tree import CASTS, Call, Case, Expr, Is, Logic, Name

_READERS = {*CASTS.values(), "DECIMAL"} - {CASTS[STRING]}
_NULL_TESTS = ("IS_NULL", "NOT_NULL", "IS_EMPTY")

Guard = tuple[Expr, str]  # a node, and what must follow it in a condition, such as `IS NOT TRUE`


class Cast(NamedTuple):
    call: Call
    value: Expr  # text that it reads, or a float that it writes as text
    guards: Sequence[Guard]  # the rows that meet them all depend on the cast


def casts_in(node: Expr, fallbacks: Sequence[Expr] = ()) -> Iterator[Cast]:
    """`fallbacks` are the later values of each COALESCE around the node."""
    form = plain_form(node)
    if isinstance(form, Call):
        if form.name in _NULL_TESTS:
            return
        yield from _own_casts(form, fallbacks)
    elif isinstance(form, Is) and form.test.endswith("NULL"):
        return
    for at, child in enumerate(form.children):
        if not child.children:
            continue
        later = form.children[at + 1 :] if isinstance(form, Call) and form.name == "COALESCE" else ()
        for cast in casts_in(child, (*fallbacks, *later)):
            yield cast._replace(guards=(*_reaching(form, at), *cast.guards))


def _own_casts(call: Call, fallbacks: Sequence[Expr]) -> Iterator[Cast]:
    if call.name in _READERS and call.children[0].type == STRING:
        value = text_read(call.children[0])
        if reads := _columns(value):
            # Another try at the same text makes up for this one. A default, or another column, does not.
            retries = [(each, "IS NULL") for each in fallbacks if reads & _columns(each)]
            yield Cast(call, value, retries)
    elif call.name in ("TO_TEXT", "CONCAT"):
        yield from (Cast(call, part, ()) for part in call.children if part.type == NUMBER)


def _reaching(form: Expr, at: int) -> list[Guard]:
    """What must hold for the child at this place to matter."""
    children = form.children
    match form:
        case Case():
            own = [(children[at - 1], "IS TRUE")] if at % 2 else []
            return [(test, "IS NOT TRUE") for test in children[: at - at % 2 : 2]] + own
        case Logic(operator=operator):
            undecided = "IS NOT FALSE" if operator == "AND" else "IS NOT TRUE"
            return [(other, undecided) for other in (*children[:at], *children[at + 1 :])]
        case Call(name="COALESCE"):
            return [(earlier, "IS NULL") for earlier in children[:at]]
    return []


def _columns(node: Expr) -> set[str]:
    return {name_key(each.name) for each in node.walk() if isinstance(each, Name)}
