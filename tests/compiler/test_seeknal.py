import pytest

SALES = {"Id": "integer", "Customer": "string", "Day": "date", "Applied": "date", "Total": "number"}
ROWS = [
    (1, "a", "2024-01-01", "2024-02-01", 10),
    (2, "a", "2024-01-28", "2024-02-01", 20),
    (3, "a", "2024-02-05", "2024-02-01", 999),
    (4, "b", "2024-01-31", "2024-02-01", None),
]
DATED = "id_col: Customer\nfeature_date_col: Day\napplication_date_col: Applied\n"
INPUTS = "inputs: [{ref: source.sales}]\n"

SPELLINGS = {
    "source.again": (
        "source: csv\ntable: data/sales.csv\nparams: {delimiter: ',', skip: 0}\ncolumns: {Id: integer}",
        "path: data/sales.csv\ndelimiter: ','\nskip_rows: 0\ncolumns: {Id: integer}",
    ),
    "transform.big": (
        INPUTS + "transform: SELECT * FROM ref('source.sales') WHERE Total > 15",
        "inputs: [source.sales]\nsql: SELECT * FROM ref('source.sales') WHERE Total > 15",
    ),
    "rule.sane": (
        INPUTS
        + """rule:
  - {type: "null", columns: [Total], params: {max_null_percentage: 0}}
  - {type: range, column: Total, params: {min_val: 0, max_val: 100}}
  - {type: uniqueness, columns: [Customer]}
  - {type: sql_assertion, sql: "SELECT Id FROM ref('source.sales') WHERE Total < 0"}
params: {severity: warn, error_message: Odd.}""",
        """input: source.sales
checks:
  - not_null: [Total]
  - {range: Total, min: 0, max: 100}
  - unique: [Customer]
  - sql: "SELECT Id FROM ref('source.sales') WHERE Total < 0"
severity: warn
error_message: Odd.""",
    ),
    "rule.usual": (
        "inputs: [{ref: profile.all}]\n"
        "rule: {type: profile_check, checks: [{column: Total, metric: null_percent, fail: '> 5'}]}",
        "input: profile.all\nchecks: [{metric: null_percent, column: Total, max: 5}]",
    ),
    "profile.some": (
        INPUTS + "profile: {columns: [Customer], params: {max_top_values: 1}}",
        "input: source.sales\ncolumns: [Customer]\nmax_top_values: 1",
    ),
    "second_order_aggregation.spend": (
        "source: source.sales\n"
        + DATED
        + "features: {week: {source_feature: Total, basic: [max], window: [1, 7]}}",
        "input: source.sales\n"
        + DATED
        + "features: [{name: week, column: Total, rolling: [{window: [1, 7], aggs: [max]}]}]",
    ),
    "feature_group.sales": (
        INPUTS + "entity: {name: sale, join_keys: [Id]}\nmaterialization: {event_time_col: Day}",
        "input: source.sales\nentity: {name: sale, join_keys: [Id]}\nevent_time_col: Day",
    ),
    "semantic_model.sales": (
        "model: ref('source.sales')\nentities: [{name: Id, type: primary}]\n"
        "dimensions: [{name: Day, type: time, expr: Day}]\nmeasures: [{name: rows, agg: count, expr: '*'}]",
        "input: source.sales\ndimensions: [Day, Id]\nmeasures: [{name: rows, agg: count}]",
    ),
    "exposure.file": (
        "type: file\ndepends_on: [{ref: source.sales}]\nparams: {path: out/all.csv, format: csv}",
        "type: file\ndepends_on: [source.sales]\nfile: all.csv",
    ),
    "model.total": (
        INPUTS + "features: [Id]\ntraining: {algorithm: random_forest_regressor, label_column: Total}",
        "input: source.sales\nfeatures: [Id]\ntask: regression\nalgorithm: random_forest\ntarget: Total",
    ),
}


@pytest.fixture
def sales(project):
    project.source("sales", SALES, ROWS)
    project.node("profile.all", "input: source.sales")
    return project


@pytest.mark.parametrize("node", SPELLINGS)
def test_a_node_in_seeknals_spelling_means_the_same_as_in_ours(sales, node):
    theirs, ours = SPELLINGS[node]
    sales.node(node, ours)
    sales.commit()
    sales.node(node, theirs)
    assert sales.diagnostics() == []
    assert sales("diff", "HEAD", "--format", "json").json["changes"] == []


def test_a_failing_check_counts_though_a_passing_query_follows_it(sales):
    sales.node("rule.sane", SPELLINGS["rule.sane"][0])
    assert [row["Id"] for row in sales.rows("rule.sane")] == [4, 3, 4, 1, 2, 3]


def test_mistakes_are_shown_where_they_were_typed(sales):
    sales.node("rule.sane", INPUTS + "rule:\n  type: range\n  column: Totl\n  params: {min_val: 0}")
    [found] = sales.diagnostics()
    assert (found["code"], found["line"], found["column"]) == ("unknown-column", 6, 11)


@pytest.mark.parametrize(
    ("node", "body", "advice"),
    [
        ("transform.big", SPELLINGS["transform.big"][0] + "\nparams: {floor: 5}", "`@name`"),
        ("transform.big", SPELLINGS["transform.big"][0] + "\naudits: [{type: unique}]", "draft rule"),
        (
            "rule.r",
            INPUTS + "rule: {type: 'null', columns: [Id], params: {max_null_percentage: 5}}",
            "profile",
        ),
        ("rule.r", INPUTS + "rule: {type: custom}", "`accepted_values`"),
        ("rule.r", SPELLINGS["rule.usual"][0].replace("fail:", "warn: '> 1', fail:"), "severity: warn"),
        ("profile.p", "input: source.sales\ninputs: [{ref: profile.all}]", "blend them"),
        ("metric.m", "measure: rows", "model: semantic_model.NAME"),
    ],
)
def test_what_has_no_counterpart_is_refused_with_the_way_to_do_it(sales, node, body, advice):
    sales.node(node, body)
    [found] = sales.diagnostics("error")
    assert advice in found["help"]


def test_mv_renames_references_in_seeknals_spelling(sales):
    for node in ("rule.sane", "semantic_model.sales", "exposure.file"):
        sales.node(node, SPELLINGS[node][0])
    sales("mv", "source.sales", "orders", "--yes")
    assert sales.diagnostics() == []
    assert "model: ref('source.orders')" in sales.read("seeknal/semantic_models/sales.yml")
