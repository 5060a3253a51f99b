"""Counts the rows that a local query's joins repeat, as a blend counts its own."""

from collections.abc import Callable, Iterator, Sequence

from savflow.sql.syntax import Syntax, children, conjuncts, filled, parse, query_text, walk

_KEEPING_LEFT = ("INNER", "LEFT", "RIGHT", "FULL")


def repeat_counts(tree: Syntax, binds: Callable[[str], bool]) -> Iterator[str]:
    """For each join that can run by itself, a query for how many rows it adds to those of its left side."""
    for join, where, definitions in _joins(tree, [], []):

        def rows(table: Syntax, tests: Sequence[Syntax] = (), within: Sequence[Syntax] = definitions) -> str:
            [select] = parse("SELECT count(*)")
            select |= {"from_table": table, "where_clause": _all_of(tests)}
            for cte_map in reversed(within):
                [outer] = parse("FROM (SELECT 1)")
                outer["from_table"]["subquery"]["node"] = select
                select = outer | {"cte_map": cte_map}
            return query_text(select)

        # An inner join's condition may stand in the WHERE.
        tests = [each for each in where if join["join_type"] == "INNER" and binds(rows(join, [each]))]
        if join["ref_type"] == "CROSS":
            sides = join["left"], join["right"]
            if all(any(binds(rows(side, [each])) for side in sides) for each in tests):
                continue
        elif join["ref_type"] not in ("REGULAR", "NATURAL") or _is_constant(join["condition"]):
            continue
        kept = join | {"join_type": "LEFT", "is_implicit": False}
        if join["ref_type"] == "CROSS" or join["condition"]:
            kept |= {"ref_type": "REGULAR", "condition": _all_of([*conjuncts(join["condition"]), *tests])}
        elif own := [each for each in tests if binds(rows(join["right"], [each]))]:
            kept["right"] = _filtered(join["right"], own)
        if binds(sql := f"SELECT ({rows(kept)}) - ({rows(join['left'])})") and binds(rows(join["right"])):
            yield sql


def _joins(
    node: Syntax, where: list[Syntax], definitions: list[Syntax]
) -> Iterator[tuple[Syntax, list[Syntax], list[Syntax]]]:
    """Each join whose rows reach a result, with the WHERE after it and the WITH clauses around it."""
    if node.get("subquery_type", "SCALAR") != "SCALAR":
        return  # in `IN` or `EXISTS`, a repeated row changes nothing
    if "cte_map" in node and (entries := node["cte_map"]["map"]):
        for at, entry in enumerate(entries):
            yield from _joins(entry["value"], [], [*definitions, {"map": entries[:at]}])
        definitions = [*definitions, node["cte_map"]]
    if node.get("type") == "SELECT_NODE":
        where = conjuncts(node["where_clause"])
    if node.get("type") == "JOIN" and node["join_type"] in _KEEPING_LEFT:
        yield node, where, definitions
    for child in children(node):
        if child is not node.get("cte_map"):
            yield from _joins(child, where, definitions)


def _all_of(tests: Sequence[Syntax]) -> Syntax | None:
    return filled(" AND ".join(f"x{at}" for at in range(len(tests))), tests) if tests else None


def _is_constant(condition: Syntax | None) -> bool:
    """`ON true` is a cross join."""
    return bool(condition) and not any("column_names" in node for node in walk(condition or {}))


def _filtered(table: Syntax, tests: Sequence[Syntax]) -> Syntax:
    [select] = parse("FROM (FROM rows)")
    subquery: Syntax = select["from_table"]
    subquery["subquery"]["node"] |= {"from_table": table, "where_clause": _all_of(tests)}
    return subquery
