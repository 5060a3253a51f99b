"""Seeded sales, and their features worked out in Python, for both kinds of aggregation."""

import random
import statistics
from datetime import date, timedelta

COLUMNS = {"Customer": "string", "Shop": "string", "Day": "date", "Applied": "date", "Amount": "number"}
START = date(2025, 3, 1)
FEATURES = """
features:
  - name: spend
    column: Amount
    basic: [sum, mean, min, max, count, std, count_distinct, median]
    rolling: [{window: 7, aggs: [sum]}, {window: [1, 3], aggs: [avg]}]
    ratio: [{numerator: 3, denominator: [3, 9], aggs: [sum]}]
    since: [{condition: Amount > 5, aggs: [count, days]}]
  - {name: visits, basic: [count]}
"""
HEAD = "input: source.sales\nid_col: Customer\nfeature_date_col: Day\n"


def seeded_sales(seed, count=60):
    pick = random.Random(seed).choice
    days = [START + timedelta(number) for number in range(16)]
    rows = [
        (
            pick(["a", "b", None]),
            pick("xy"),
            pick([*days, None]),
            pick(days[8:14:5]),
            pick([None, 0.1, 2.5, 7.0, -4.0]),
        )
        for _ in range(count)
    ]
    return [*rows, ("late", "x", days[15], days[8], 1.0)]


def features(aged):
    """Of rows as (days before the application date, amount)."""
    aged = [(age, amount) for age, amount in aged if age >= 0]

    def amounts(nearest=0, furthest=10**6):
        return [amount for age, amount in aged if nearest <= age <= furthest and amount is not None]

    def unless_few(function, values, least=1):
        return function(values) if len(values) >= least else None

    large = [age for age, amount in aged if (amount or 0) > 5]
    below = sum(amounts(3, 9))
    return {
        "spend_sum": sum(amounts()),
        "spend_mean": unless_few(statistics.mean, amounts()),
        "spend_min": unless_few(min, amounts()),
        "spend_max": unless_few(max, amounts()),
        "spend_count": len(amounts()),
        "spend_std": unless_few(statistics.stdev, amounts(), 2),
        "spend_count_distinct": len(set(amounts())),
        "spend_median": unless_few(statistics.median, amounts()),
        "spend_sum_7d": sum(amounts(0, 6)),
        "spend_avg_1_3": unless_few(statistics.mean, amounts(1, 3)),
        "spend_sum_3d_over_3_9": sum(amounts(0, 2)) / below if below else None,
        "spend_count_if": len(large),
        "spend_days_since": unless_few(min, large),
        "visits_count": len(aged),
    }
