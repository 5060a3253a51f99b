import json

import pytest

from python_files import custom_node, flowfile_text, only_error, orders, run_error
from runs import ran

KERNEL = 'environment: str = "kernel"'
EVERY_CONTROL = """
    text=nd.TextInput(default="x"), number=nd.NumericInput(default=2), slider=nd.SliderInput(min_value=5),
    toggle=nd.ToggleSwitch(), one=nd.SingleSelect(options=[(1, "One"), "null"]),
    many=nd.MultiSelect(options=nd.IncomingColumns), column=nd.ColumnSelector(multiple=True),
    actions=nd.ColumnActionInput(actions=["sum"]), secret=nd.SecretSelector(), file=nd.FilePicker(),
    visible_when=nd.VisibleWhen(field="form.toggle"),
"""
SHOW_SETTINGS = """
    import json
    values = {name: control.value for name, control in form.get_components().items()}
    return pl.DataFrame({"Values": [json.dumps(values, default=lambda value: value.model_dump())]})
"""
TRAIN = """
    from sklearn.linear_model import LinearRegression
    rows = inputs[0].collect()
    fitted = LinearRegression().fit(rows.select("X").to_numpy(), rows["Y"].to_numpy())
    flowfile_ctx.publish_artifact("line", fitted)
    flowfile_ctx.publish_global("line", fitted)
    return rows
"""
PREDICT = """
    rows = inputs[0].collect()
    return rows.with_columns(Guess=flowfile_ctx.{}("line").predict(rows.select("X").to_numpy()).round())
"""


def test_every_control_has_its_default_or_the_value_typed_for_it(project):
    settings = """
        inputs: [source.orders]
        settings:
          form:
            text: 1.10
            number: 3
            slider: 7.50
            toggle: True
            one: null
            many: [id]
            column: [amount, Count]
            actions: {rows: [{column: Amount, action: sum}], group_by_columns: [Id]}
            secret: BANK_KEY
            file: data/orders.csv
    """
    custom_node(orders(project), "unset", body=SHOW_SETTINGS, controls=EVERY_CONTROL)
    custom_node(project, "set", settings, body=SHOW_SETTINGS, controls=EVERY_CONTROL)
    nothing = {"rows": [], "group_by_columns": [], "order_by_column": None}
    assert json.loads(project.rows("unset")[0]["Values"]) == {
        "text": "x", "number": 2.0, "slider": 5, "toggle": False, "one": None, "many": [], "column": None,
        "actions": nothing, "secret": None, "file": "",
    }  # fmt: skip
    row = {"column": "Amount", "action": "sum", "output_name": "Amount_sum"}
    assert json.loads(project.rows("set")[0]["Values"]) == {
        "text": "1.10", "number": 3, "slider": 7.5, "toggle": True, "one": "null", "many": ["Id"],
        "column": ["Amount", "Count"], "actions": nothing | {"rows": [row], "group_by_columns": ["Id"]},
        "secret": "BANK_KEY", "file": "data/orders.csv",
    }  # fmt: skip


def test_two_inputs_and_two_outputs_which_are_branches(project, engine):
    orders(project).source("paid", {"Id": "string"}, [["002"]])
    keys = """
        inputs: [source.orders, source.paid]
        columns: {settled: {Id: string}, open: {Id: string}}
    """
    fields = (
        'number_of_inputs: int = 2\nnumber_of_outputs: int = 2\noutput_names: list[str] = ["settled", "open"]'
    )
    body = """
        ids = inputs[0].select("Id")
        settled, rest = (ids.join(inputs[1], on="Id", how=how).sort("Id") for how in ("semi", "anti"))
        return {"settled": settled, "open": rest}
    """
    custom_node(project, "match", keys, fields=fields, body=body)
    project.node("destination.open", "input: custom.match.open\nfile: open.csv")
    project.node("destination.settled", "input: custom.match.settled\nfile: settled.csv")
    project("run", "--engine", engine)
    assert project.read("target/dev/upload/custom.match.open.csv").split() == ["Id", "001", "NA"]
    assert project.rows("destination.settled") == project.rows("match") == [{"Id": "002"}]
    project("build")
    assert "custom.match.open.csv" in project.read("target/dev/IMPORT.md")


def test_an_artifact_reaches_a_predicting_node_even_from_the_cache(project):
    fields = f'{KERNEL}\ndependencies: list[str] = ["scikit-learn"]'
    project.source("points", {"X": "integer", "Y": "integer"}, [(1, 2), (2, 4), (3, 6)])
    project.source("fresh", {"X": "integer"}, [[10]])
    custom_node(project, "train", "inputs: [source.points]", fields=fields, body=TRAIN)
    project.node("filter.last", "input: custom.train\nwhere: X = 3")
    project("run")
    custom_node(
        project, "after", "inputs: [filter.last]", fields=fields, body=PREDICT.format("read_artifact")
    )
    keys = "inputs: [source.fresh]\nartifacts: [custom.train]"
    custom_node(project, "apart", keys, fields=fields, body=PREDICT.format("get_global"))
    assert sorted(ran(project)) == ["custom.after", "custom.apart"]
    assert (project.rows("after")[0]["Guess"], project.rows("apart")[0]["Guess"]) == (6, 20)
    project.source("points", {"X": "integer", "Y": "integer"}, [(1, 3), (2, 6), (3, 9)])
    assert project.rows("apart")[0]["Guess"] == 30


def test_flowfile_ctx_keeps_versions_and_refuses_what_a_kernel_refuses(project):
    body = """
        ctx, refused = flowfile_ctx, []
        ids = [ctx.publish_global("a", value, tags=["t"]) for value in "xyz"]
        ctx.delete_global_artifact("a", version=3)
        ctx.publish_artifact("b", lambda: 1)
        for call in (lambda: ctx.publish_artifact("b", 2), lambda: ctx.read_artifact("c"), ctx.list_catalogs):
            try:
                call()
            except (ValueError, KeyError, RuntimeError) as error:
                refused.append(type(error).__name__[:3])
        self.seen = [ids, ctx.get_global("space::a"), ctx.get_global("a", 1)]
        self.seen += [ctx.read_artifact("b")(), refused]
        self.seen += [len(ctx.list_global_artifacts(tags=["t"])), ctx.list_artifacts()[0].name]
        return ctx.read_input().head(1).select(Seen=pl.lit(repr(self.seen)))
    """
    custom_node(orders(project), "a", fields=KERNEL, body=body)
    assert project.rows("a") == [{"Seen": repr([[1, 2, 3], "y", "x", 1, ["Val", "Key", "Cat"], 2, "b"])}]


def test_an_adopted_node_runs_on_its_examples_and_only_a_dry_run_seeds_artifacts(project):
    fields = f"""
        {KERNEL}
        example_inputs: list = [{{"Code": ["007"], "Parts": [[1, 2]]}}]
        example_settings: dict = {{"form": {{"column": "Parts", "suffix": "null"}}}}
        def example_artifacts(self): return {{"rate": 2}}
    """
    body = """
        rows = inputs[0].explode(form.column.value).with_columns(Suffix=pl.lit(form.suffix.value))
        return rows.with_columns(Rate=flowfile_ctx.read_artifact("rate"), Dry=flowfile_ctx.is_dry_run())
    """
    controls = "column=nd.ColumnSelector(data_types='Complex'), suffix=nd.TextInput()"
    code = flowfile_text(body, fields, controls).replace("\n", "\r\n").encode()
    project.write("node.py", code)
    project("draft", "custom", "a", "--from", "node.py")
    rows = project("dry-run", "--format", "json").json["drafts"][-1]["rows"]
    assert rows[1] == {"Code": "007", "Parts": 2, "Suffix": "null", "Rate": 2, "Dry": True}
    project("apply", "--yes")
    assert (project.root / "seeknal/customs/a.py").read_bytes() == code
    assert "there is no artifact `rate`" in run_error(project)["message"]


@pytest.mark.parametrize("inputs", [[], ["--input", "orders"], ["--input", "orders,orders"]])
def test_a_scaffold_passes_untouched(project, inputs):
    orders(project)("draft", "custom", "2nd_try", *inputs)
    assert project("dry-run", "--format", "json").json["diagnostics"] == []


def test_a_file_that_is_no_node_is_not_adopted(project):
    project.write("node.py", "x = 1\n")
    assert "defines no node" in project("draft", "custom", "a", "--from", "node.py", code=1).err
    assert not (project.root / ".seeknal").exists()


def test_older_import_paths_and_a_form_that_is_built_by_code(project):
    code = """
import flowfile.node_designer
from flowfile_core.flowfile.node_designer.custom_node import CustomNodeBase, NodeSettingsBuilder
from flowfile_core.flowfile.node_designer.ui_components import ColumnSelector
from flowfile_core.types import Types
from shared.node_designer import SectionBuilder

section = SectionBuilder("Form").add_component("keep", ColumnSelector(data_types=[Types.Text, "f64"])).build()
form = NodeSettingsBuilder().add_section("form", section).build()

class Node(CustomNodeBase):
    node_name: str = "Node"
    settings_schema: flowfile.node_designer.NodeSettings = form

    def process(self, rows):
        assert self.settings_schema.form.keep.data_types_filter == ["Float64", "String"]
        return rows.select(self.settings_schema.get_value("keep")).head(1)
"""
    custom_node(orders(project), "a", "inputs: [source.orders]\nsettings: {form: {keep: Id}}", code)
    assert project.rows("a") == [{"Id": "001"}]
    custom_node(project, "a", "inputs: [source.orders]\nsettings: {form: {kep: Id}}", code)
    assert run_error(project)["code"] == "unknown-setting"


@pytest.mark.parametrize(
    "result", ["None", "inputs[0].collect().to_arrow()", "{'main': inputs[0], 'more': inputs[0]}"]
)
def test_a_result_that_flowfile_would_refuse_is_refused(project, result):
    custom_node(orders(project), "a", body=f"return {result}")
    assert run_error(project)["code"] == "invalid-result"


def test_a_secret_comes_from_the_environment_and_is_left_nowhere(project, monkeypatch):
    def node(last):
        body = f"key = form.key.secret_value.get_secret_value()\nprint('using', [key])\n{last}"
        keys = "inputs: [source.orders]\nsettings: {form: {key: bank-key}}"
        custom_node(project, "a", keys, body=body, controls="key=nd.SecretSelector()")

    node("return pl.DataFrame({'Length': [len(key)]})")
    assert "BANK_KEY" in run_error(orders(project))["message"]
    monkeypatch.setenv("BANK_KEY", "hunter2\\hunter2")
    said = project("run").text + project("build").text
    monkeypatch.setenv("BANK_KEY", "hunter2")
    assert project.rows("a") == [{"Length": 7}]
    for last in ("raise ValueError(key)", "flowfile_ctx.publish_artifact('k', key); return inputs[0]"):
        node(last)
        said += project("run", code=1).text
    assert "using ['***']" in said
    assert "ValueError: ***" in said
    assert "hunter2" not in said
    assert not [path for path, content in project.contents().items() if b"hunter2" in content]


def test_dry_run_lists_capabilities_before_it_runs_the_file(project):
    code = flowfile_text("open('marker', 'w')\nraise ValueError('stop')", top="import urllib.parse")
    orders(project).write(".seeknal/drafts/draft_custom_a.py", code)
    project.draft("custom.a", "file: a.py\ninputs: [source.orders]")
    [*_, draft] = project("dry-run", "--no-preview", "--format", "json").json["drafts"]
    assert draft["capabilities"] == {"fs_write": [13], "network": [3]}
    assert not (project.root / "marker").exists()
    assert project("dry-run", code=1).out.startswith(
        "Capabilities of custom.a: fs_write (line 13), network (line 3)"
    )
    error = only_error(project("dry-run", "--format", "json", code=1))
    assert (error["file"], error["line"]) == (".seeknal/drafts/draft_custom_a.py", 14)
