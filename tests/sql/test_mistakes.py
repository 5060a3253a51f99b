import pytest

from sql_oracle import add_query

ORDERS = "ref('source.orders')"


def underlined(project, severity="error"):
    """Each diagnostic's code, with the text that it points at."""
    return [
        (
            found["code"],
            project.read(found["file"]).splitlines()[found["line"] - 1][found["column"] - 1 :][
                : found["length"]
            ],
        )
        for found in project.diagnostics(severity)
    ]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            f"SELECT 'é', Salse,\n  Regoin\nFROM {ORDERS}",
            [("unknown-column", "Salse"), ("unknown-column", "Regoin")],
        ),
        (f"SELECT Region FROM {ORDERS} o\nWHERE p.Sales > 1", [("unknown-column", "p.Sales")]),
        (f"SELECT Region, Sales FROM {ORDERS}\nGROUP BY Region", [("invalid-sql", "Sales")]),
        (f"SELECT Sales FROM {ORDERS} a, {ORDERS} b", [("invalid-sql", "Sales")]),
        (f"SELECT * FROM {ORDERS}\nWHERE sum(Sales) > 1", [("invalid-sql", "sum(Sales)")]),
        (f"SELECT sum(Region) FROM {ORDERS}", [("type-mismatch", "sum(Region)")]),
        (f"SELECT 1,\n  Sales + Region FROM {ORDERS}", [("type-mismatch", "Sales + Region")]),
        (f"SELECT uper(Region) FROM {ORDERS}", [("unknown-function", "uper(Region)")]),
        (f"SELECT * FROM {ORDERS} WHERE Day > '2025-02-30'", [("invalid-value", "Day > '2025-02-30'")]),
        (f"SELECT *\nFROM {ORDERS} WHERE WHERE", [("sql-syntax", "WHERE")]),
        (f"SELECT * FROM {ORDERS} WHERE Sales>@limt", [("unknown-parameter", "@limt")]),
        (f"SELECT @limit AS a, @limit + Salse FROM {ORDERS}", [("unknown-column", "Salse")]),
    ],
)
def test_a_mistake_is_underlined_inside_the_query_and_does_not_knock_on(sales, sql, expected):
    sales.write("savflow.yml", "name: Test\nparameters: {limit: 123456789}\n")
    add_query(sales, "broken", sql)
    add_query(sales, "after", "SELECT anything FROM ref('transform.broken')")
    assert underlined(sales, None) == expected


def test_a_ref_must_be_an_input_and_an_input_should_be_read(sales):
    sales.node("transform.a", f"inputs: [source.returns]\nsql: SELECT * FROM {ORDERS}")
    sales.node("transform.b", f"inputs: [source.orders, source.returns]\nsql: SELECT * FROM {ORDERS}")
    assert underlined(sales, "error") == [("undeclared-input", "'source.orders'")]
    assert underlined(sales, "warning") == [("unused-input", "source.returns")]


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        (f"SELECT * FROM {ORDERS}, read_csv('data/returns.csv')", "outside-inputs"),
        (f"SELECT (SELECT count(*) FROM 'data/returns.csv') FROM {ORDERS}", "outside-inputs"),
        (f"""WITH "data/returns.csv" AS (FROM 'data/returns.csv') FROM {ORDERS}""", "outside-inputs"),
        (f"SELECT * FROM {ORDERS}, query('SELECT 1')", "outside-inputs"),
        (f"SELECT current_setting('threads') FROM {ORDERS}", "outside-inputs"),
        (f"SELECT * FROM {ORDERS}; SELECT 1", "not-a-query"),
        (f"COPY (FROM {ORDERS}) TO 'copy.csv'", "not-a-query"),
        (f"ATTACH 'other.db'; FROM {ORDERS}", "not-a-query"),
        (f"SET threads = 2; FROM {ORDERS}", "not-a-query"),
        (f"DESCRIBE FROM {ORDERS}", "not-a-query"),
        (f"-- FROM {ORDERS}", "not-a-query"),
    ],
)
def test_only_one_query_is_allowed_and_it_reads_only_its_inputs(sales, sql, code):
    add_query(sales, "reaching", sql)
    assert sales.codes() == [code]
    sales("run", code=1)
    assert not {"copy.csv", "other.db"} & sales.contents().keys()


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (f"inputs: [source.orders]\nsql: FROM {ORDERS}\ndrop: [Sales]", "invalid-value"),
        ("inputs: [source.orders]", "missing-key"),
        ("drop: [Sales]", "missing-key"),
    ],
)
def test_a_transform_is_written_with_edits_or_in_sql(sales, body, code):
    sales.node("transform.mixed", body)
    assert sales.codes() == [code]


def test_what_savant_cannot_keep_draws_a_warning_with_the_fix(sales):
    add_query(sales, "a", f"SELECT Region, Sales FROM {ORDERS} ORDER BY 2 DESC, Region")
    add_query(sales, "b", f"SELECT * FROM {ORDERS} LIMIT 2")
    add_query(
        sales, "c", f"SELECT (SELECT Sales FROM {ORDERS} b WHERE b.Region = a.Region) AS s FROM {ORDERS} a"
    )
    assert sales.codes("warning") == ["order-not-kept", "unsorted-pick", "several-rows"]
    assert "`sort: [Sales: desc, Region]`" in sales.diagnostics()[0]["help"]
    assert [row["s"] for row in sales.rows("c")] == [None, 200, None]


def test_advice_on_generated_formulas_does_not_reach_the_user(sales):
    add_query(sales, "a", f'SELECT "Order ID" % 2 AS odd FROM {ORDERS} WHERE Sales * 2 > 21')
    assert sales.diagnostics() == []


def test_a_mistake_upstream_does_not_make_a_query_look_local(sales):
    sales.node("transform.priced", "input: source.orders\nedits: [{add: Net, formula: Salse * 2}]")
    add_query(sales, "after", "SELECT Region, sum(Net) AS Total FROM ref('transform.priced') GROUP BY 1")
    assert [found["node"] for found in sales.diagnostics()] == ["transform.priced"]


@pytest.mark.parametrize(("typed", "fixed"), [("Amout", '"Amount"'), ("o.OrderID", '"o"."Order ID"')])
def test_a_misspelt_column_has_a_fix(project, typed, fixed):
    project.source("s", {"Order ID": "string", "Amount": "number"})
    query = f"SELECT {typed} FROM ref('source.s') AS o"
    project.node("transform.t", f"inputs: [source.s]\nsql: |\n  {query}")
    [found] = project.diagnostics("error")
    fix = found["fix"]
    assert (f"  {query}"[fix["column"] - 1 : fix["end_column"] - 1], fix["text"]) == (typed, fixed)
