"""Replaces expressions in a query's syntax tree."""

from collections.abc import Iterable
from copy import deepcopy

from savflow.sql.syntax import Syntax, children, filled, walk


class SyntaxEditor:
    """Changes a tree in place. `parents` and `changed` go by a node's `id`."""

    def __init__(self, tree: Syntax) -> None:
        self._nodes = list(walk(tree))  # so that no new node gets the id of one that was replaced
        self.parents = {id(child): node for node in self._nodes for child in children(node)}
        self.changed: set[int] = set()

    def replace(self, node: Syntax | None, template: str, *parts: Syntax) -> None:
        """Also replaces its copies in the same SELECT, since a GROUP BY key must match its uses."""
        if node is None or id(node) in self.changed or id(node) not in self.parents:
            return
        new, select = filled(template, parts), node
        while select.get("type") != "SELECT_NODE" and id(select) in self.parents:
            select = self.parents[id(select)]
        targets = [node]
        for key in select.get("group_expressions", ()):
            for at in (at for at, part in enumerate(walk(key)) if part is node):
                shape, alike = (
                    _shape(key),
                    (each for each in _own_expressions(select) if each["type"] == key["type"]),
                )
                uses = (each for each in alike if _shape(each) == shape)
                targets = [list(walk(each))[at] for each in uses]
        for target in targets:
            self.changed.add(id(target))
            copy = deepcopy(new) if target is not node else new
            alias = target["alias"]
            target.clear()
            target.update(copy, alias=alias)


def _own_expressions(select: Syntax) -> Iterable[Syntax]:
    clauses = [*select["select_list"], *select["group_expressions"], *select["modifiers"]]
    clauses += filter(None, (select["having"], select["qualify"]))
    return [node for clause in clauses for node in walk(clause, subqueries=False) if "class" in node]


def _shape(node: Syntax) -> list[object]:
    """What two expressions share if they differ only in case, aliases and table names."""
    ignored = ("alias", "query_location", "query_location_length")
    return [
        str(value[-1] if key == "column_names" else value).lower()
        for part in walk(node)
        for key, value in part.items()
        if key == "column_names" or (key not in ignored and not isinstance(value, dict | list))
    ]
