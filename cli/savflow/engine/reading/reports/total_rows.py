"""Decides which rows are totals, from their shape and from what they add up."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise, takewhile

from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.balances import is_named_balance
from savflow.engine.reading.reports.roles import NOTE, TOTAL, Mismatch, Roles
from savflow.engine.reading.reports.shapes import ShapedRow
from savflow.engine.reading.reports.totals import (
    FEWEST_DIGITS,
    LineSums,
    Standing,
    adds_up_some,
    digits_in,
    find_totals,
    follows_from,
    nets_those_above,
    same,
)

_MOST_NETTED = 200


def settle_totals(roles: Roles) -> None:
    results = _results(roles)
    roles.standing |= dict.fromkeys(results, "apart")
    roles.totals = find_totals(roles.rows, roles.standing, roles.summed)
    # With only its amounts to show for it, one row may be chance. Several that frame the table are not.
    bare = [row for row in roles.totals if roles.standing[row] == "possible"]
    valued = [row for row in roles.body if row.amounts and row not in roles.reasons]
    first, last = (valued[0], valued[-1]) if valued else (None, None)
    is_framed = last in roles.totals or (first in roles.totals and roles.totals[first].leads)
    sure = {row: stands for row, stands in roles.standing.items() if stands != "possible"}
    if bare and not (len(bare) > 1 and is_framed and not roles.rule.lines_have):
        roles.doubtful += [row for row in bare if row is last or row.says_total]
        roles.totals = find_totals(roles.rows, sure, roles.summed)
    if _may_all_be_lines(roles, last):
        others = {row: stands for row, stands in sure.items() if row not in roles.totals}
        found = find_totals(roles.rows, others, roles.summed)
        roles.totals = {row: total._replace(counts_strays=True) for row, total in found.items()}
    if roles.totals:
        roles.reasons |= dict.fromkeys(results, TOTAL)
    else:
        roles.doubtful += results
    for row, total in roles.totals.items():
        roles.reasons[row] = TOTAL
        roles.mismatches += [
            Mismatch(row, at, row.amounts[at], total.of.amounts[at])
            for at in roles.rule.totals
            if at in row.amounts and at not in total.agrees
        ][:1]


def _results(roles: Roles) -> list[ShapedRow]:
    """Rows such as `Gross profit`, which are an earlier amount with or less the lines since."""
    rows = [row for row in roles.body if row.amounts and row not in roles.reasons]
    return [
        row
        for at, row in enumerate(rows)
        if roles.standing.get(row) == "possible"
        and words.says_result(row.label)
        and nets_those_above(row, rows[max(0, at - _MOST_NETTED) : at])
    ]


def _may_all_be_lines(roles: Roles, last: ShapedRow | None) -> bool:
    """Of totals with a name as lines have: each only repeats one line, or one stands alone mid-table."""
    totals = [*roles.totals.values()]
    if not totals or any(total.row.is_worded or not total.row.has for total in totals):
        return False
    is_alone = len(totals) == 1 and totals[0].row is not last and not totals[0].leads
    return is_alone or not any(total.digits for total in totals)


def judge_the_rest(roles: Roles) -> None:
    """Those that look like totals and add up no group of lines."""
    roles.summary, beside = _summary(roles), _beside_totals(roles)
    earlier: list[ShapedRow] = []
    everything, group = LineSums(), LineSums()
    last = next((row for row in reversed(roles.body) if row.amounts), None)
    for row in roles.body:
        stands = roles.standing.get(row)
        follows_total = bool(earlier) and not group.lines
        if row in roles.reasons or stands in (None, "apart"):
            pass
        elif stands != "possible" and _is_proven_line(roles, row):
            roles.proven_lines.append(row)
        elif _is_other_total(roles, row, earlier if follows_total else [], everything, row in beside):
            roles.reasons[row] = TOTAL
        elif (follows_total or (row is last and not row.has)) and _is_statistic(roles, row, everything):
            roles.reasons[row] = NOTE
        elif _is_wrong_total(roles, row, stands):
            roles.reasons[row] = TOTAL
            roles.mismatches.append(_mismatch(roles, row, group, everything))
        elif stands == "likely":
            roles.unexplained.append(row)
        elif stands == "worded" and words.names_nobody(row.label):
            roles.doubtful.append(row)
        if row in roles.reasons:
            earlier += [row] * (roles.reasons[row] == TOTAL)
            group = LineSums()
        elif row.amounts:
            everything.add(row)
            group.add(row)


def doubt_the_ends(roles: Roles) -> None:
    """A first or last line that is named as a balance, or is undated and the sum of all the others."""
    lines = [row for row in roles.lines() if row.amounts]
    everything = LineSums(lines)
    for row in dict.fromkeys(lines[:1] + lines[-1:]):
        if is_named_balance(row) and not roles.shape.has_id(row):
            roles.doubtful.append(row)
        if row.is_run or roles.shape.has_date(row) or row in roles.doubtful or everything.lines < 3:
            continue
        is_named = row.says_total and words.names_nobody(row.label)
        is_telling = not roles.shape.has_id(row) and digits_in(row.amounts.values()) > FEWEST_DIGITS
        adds_up = all(same(2 * value, everything.amounts[at]) for at, value in row.amounts.items())
        roles.doubtful += [row] * (adds_up and (is_named or is_telling))


def _is_other_total(
    roles: Roles, row: ShapedRow, totals_above: Sequence[ShapedRow], lines: LineSums, is_beside_one: bool
) -> bool:
    """One that nets the totals above it, adds up some of the lines, or is an empty file's zero."""
    stands, is_zero = roles.standing[row], not any(row.amounts.values())
    if stands == "possible" and (roles.shape.has_id(row) or roles.shape.has_date(row)):
        return False
    if totals_above and follows_from(row, totals_above) and not (is_zero and stands == "possible"):
        return True
    if stands != "likely" or not (row.says_total or totals_above):
        return row in roles.summary
    if is_zero:
        return not lines.lines
    # Alone, a total of some lines is more likely a total of all that lacks one.
    return is_beside_one and adds_up_some(row, lines.rows)


def _beside_totals(roles: Roles) -> set[ShapedRow]:
    pairs = (
        pair for pair in pairwise(roles.body) if all(roles.standing.get(row) == "likely" for row in pair)
    )
    return {
        row
        for pair in pairs
        for row in pair
        if row.has or not row.says_total or not words.names_nobody(row.label)
    }


def _summary(roles: Roles) -> list[ShapedRow]:
    valued = [row for row in roles.body if row.amounts and row not in roles.totals]
    last = list(takewhile(lambda row: roles.standing.get(row) == "likely", reversed(valued)))
    lines = valued[: len(valued) - len(last)]
    if not 1 < len(last) < len(lines):
        return []
    ours, theirs = LineSums(last).amounts, LineSums(lines).amounts
    is_whole = all(same(value, theirs.get(at, Decimal(0))) for at, value in ours.items())
    return last if is_whole and all(adds_up_some(row, lines) for row in last) else []


def _is_statistic(roles: Roles, row: ShapedRow, lines: LineSums) -> bool:
    are_shares = all(row.cells[at].endswith("%") for at in row.amounts) and len(row.amounts) > 1
    return are_shares or (roles.standing[row] == "likely" and lines.is_described_by(row))


def _is_proven_line(roles: Roles, row: ShapedRow) -> bool:
    return not row.is_only_a_total and any(
        total.covers(row)
        and (total.counts_strays or roles.standing[row] == "worded")
        and any(row.amounts.get(at) for at in total.agrees)
        for total in roles.totals.values()
    )


def _is_wrong_total(roles: Roles, row: ShapedRow, stands: Standing | None) -> bool:
    if stands == "likely":
        return row.says_total or any(row.filled == total.filled for total in roles.totals)
    lacks_some = not roles.rule.lines_have or not row.has.issuperset(roles.rule.lines_have)
    return stands == "worded" and bool(roles.rule.totals) and lacks_some


def _mismatch(roles: Roles, row: ShapedRow, *sums: LineSums) -> Mismatch:
    at = next((at for at in roles.summed if row.amounts.get(at)), next(iter(row.amounts)))
    computed = [each.amounts.get(at, Decimal(0)) for each in sums if each.lines] or [Decimal(0)]
    return Mismatch(row, at, row.amounts[at], min(computed, key=lambda sum_: abs(sum_ - row.amounts[at])))
