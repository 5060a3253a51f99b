"""A formula as a tree. Nodes are never changed once made, and are equal wherever they were typed.

A run of operators of one precedence is one node, so a long formula makes a wide tree, not a deep one.
The classes are written out because a dozen dataclasses would add 10 ms to every command.
"""

from __future__ import annotations

from typing import ClassVar, Final

from savflow.core.diagnostics import Span

Value = str | int | float | bool | None

_NOWHERE: Span = (0, 0)


class Expr:
    """`span` leaves out the parentheses around a node. `children` are in the order of the text."""

    __slots__ = ("children", "span")
    _fields: ClassVar[tuple[str, ...]]

    def __init__(self, children: tuple[Expr, ...], span: Span) -> None:
        self.children: Final = children
        self.span: Final = span

    def _values(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self._fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self._fields)})"


class Literal(Expr):
    """Text, a number with its sign, `true`, `false` or `NULL`."""

    __slots__ = _fields = ("value",)

    def __init__(self, value: Value, span: Span = _NOWHERE) -> None:
        super().__init__((), span)
        self.value: Final = value

    def _values(self) -> tuple[object, ...]:
        # To Python, 1, 1.0 and True are equal.
        return type(self.value), self.value


class Name(Expr):
    """A column."""

    __slots__ = _fields = ("name",)

    def __init__(self, name: str, span: Span = _NOWHERE) -> None:
        super().__init__((), span)
        self.name: Final = name


class Param(Expr):
    """`@name`."""

    __slots__ = _fields = ("name",)

    def __init__(self, name: str, span: Span = _NOWHERE) -> None:
        super().__init__((), span)
        self.name: Final = name


class Call(Expr):
    """`name` is in capitals."""

    __slots__ = _fields = ("arguments", "name")

    def __init__(self, name: str, arguments: tuple[Expr, ...], span: Span = _NOWHERE) -> None:
        super().__init__(arguments, span)
        self.name: Final = name
        self.arguments: Final = arguments


class Negate(Expr):
    __slots__ = _fields = ("operand",)

    def __init__(self, operand: Expr, span: Span = _NOWHERE) -> None:
        super().__init__((operand,), span)
        self.operand: Final = operand


class Not(Expr):
    __slots__ = _fields = ("operand",)

    def __init__(self, operand: Expr, span: Span = _NOWHERE) -> None:
        super().__init__((operand,), span)
        self.operand: Final = operand


class Arithmetic(Expr):
    """A run of `+` and `-`, or of `*` and `/`, with one operator between each two operands."""

    __slots__ = _fields = ("operands", "operators")

    def __init__(self, operands: tuple[Expr, ...], operators: tuple[str, ...], span: Span = _NOWHERE) -> None:
        super().__init__(operands, span)
        self.operands: Final = operands
        self.operators: Final = operators


class Interval(Expr):
    """`INTERVAL 3 DAY`, an operand of `+` or `-`. `unit` is in lower case."""

    __slots__ = _fields = ("count", "unit")

    def __init__(self, count: Expr, unit: str, span: Span = _NOWHERE) -> None:
        super().__init__((count,), span)
        self.count: Final = count
        self.unit: Final = unit


class Comparison(Expr):
    """`operator` is one of `=`, `!=`, `<`, `<=`, `>`, `>=`, `LIKE` and `NOT LIKE`."""

    __slots__ = _fields = ("left", "operator", "right")

    def __init__(self, operator: str, left: Expr, right: Expr, span: Span = _NOWHERE) -> None:
        super().__init__((left, right), span)
        self.operator: Final = operator
        self.left: Final = left
        self.right: Final = right


class Is(Expr):
    """`test` is `IS NULL`, `IS TRUE`, `IS FALSE` or one of their `IS NOT` forms."""

    __slots__ = _fields = ("operand", "test")

    def __init__(self, operand: Expr, test: str, span: Span = _NOWHERE) -> None:
        super().__init__((operand,), span)
        self.operand: Final = operand
        self.test: Final = test


class Logic(Expr):
    """A run of `AND`, or of `OR`."""

    __slots__ = _fields = ("operands", "operator")

    def __init__(self, operator: str, operands: tuple[Expr, ...], span: Span = _NOWHERE) -> None:
        super().__init__(operands, span)
        self.operator: Final = operator
        self.operands: Final = operands


class Case(Expr):
    """`branches` are (condition, result) pairs."""

    __slots__ = _fields = ("branches", "otherwise")

    def __init__(
        self, branches: tuple[tuple[Expr, Expr], ...], otherwise: Expr | None, span: Span = _NOWHERE
    ) -> None:
        parts = tuple(part for branch in branches for part in branch)
        super().__init__(parts if otherwise is None else (*parts, otherwise), span)
        self.branches: Final = branches
        self.otherwise: Final = otherwise

    @property
    def results(self) -> list[Expr]:
        results = [result for _, result in self.branches]
        return results if self.otherwise is None else [*results, self.otherwise]


def is_null(node: Expr) -> bool:
    """Whether the node is a bare `NULL`."""
    return isinstance(node, Literal) and node.value is None
