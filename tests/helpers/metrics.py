"""Seeded sales and costs, with a semantic model of each and metrics on them."""

import random
from datetime import date, timedelta

SALES_MODEL = """
input: source.sales
dimensions:
  - Region
  - {name: Day, time_granularity: month}
  - {name: Size, expr: 'IF(Amount > 50, "large", "small")'}
measures:
  - {name: amount, agg: sum}
  - {name: units, agg: sum, expr: Units}
  - {name: rows, agg: count}
  - {name: large, agg: count, filters: ['Size = "large"']}
  - {name: regions, agg: count_distinct, expr: Region}
"""
RUNNING = "model: semantic_model.sales\ntype: cumulative\nmeasure: amount"
PROFIT_AND_REVENUE = "type: derived\ninputs: [metric.profit, metric.revenue]"
METRICS = {
    "revenue": "model: semantic_model.sales\nmeasure: amount",
    "price": "model: semantic_model.sales\ntype: ratio\nnumerator: amount\ndenominator: units",
    "large_sales": "model: semantic_model.sales\nmeasure: large",
    "reach": "model: semantic_model.sales\nmeasure: regions",
    "running": RUNNING,
    "ytd": f"{RUNNING}\ngrain_to_date: year\ndimensions: [Day]",
    "cost": "model: semantic_model.costs\nmeasure: cost",
    "profit": "type: derived\ninputs: [metric.revenue, metric.cost]\nexpr: revenue-(Cost)",
    "margin": f"{PROFIT_AND_REVENUE}\nexpr: profit / revenue\ndimensions: [Region]",
}
_pick = random.Random(5).choice
_DAYS = [date(2024, 11, 3) + timedelta(days) for days in range(0, 150, 4)]
SALES = [
    (
        _pick(["North", "South", None]),
        _pick([*_DAYS, None]),
        _pick([None, 0.1, 19.99, 75.0]),
        _pick([1, 2, 9]),
    )
    for _ in range(90)
]
COSTS = [("North", date(2025, 1, 5), 40.5), (None, date(2025, 1, 6), 7.0), ("West", date(2025, 6, 1), 3.0)]


def with_books(project):
    project.source(
        "sales", {"Region": "string", "Day": "date", "Amount": "number", "Units": "integer"}, SALES
    )
    project.source("costs", {"Region": "string", "Day": "date", "Cost": "number"}, COSTS)
    project.node("semantic_model.sales", SALES_MODEL)
    costs = "input: source.costs\ndimensions: [Region, Day]\nmeasures: [{name: cost, agg: sum}]"
    project.node("semantic_model.costs", costs)
    for name, body in METRICS.items():
        project.node(f"metric.{name}", body)
    return project


def query(project, metrics, dimensions="", *options):
    asked = ("--metrics", metrics, "--dimensions", dimensions, "--format", "json", *options)
    return project("query", *asked).json["rows"]
