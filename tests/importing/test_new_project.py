"""`import` of a Savant file into a new project, and building it back."""

import json

import pytest

from cases import workflow_files
from savant_files import Flow, condition, edits, formula, sales, window, workbook
from support import Folder, savflow


def imported(tmp_path, flow, name="made"):
    path = (flow if isinstance(flow, Flow) else Flow({"nodes": []})).save(tmp_path / f"{name}.json")
    if not isinstance(flow, Flow):
        path.write_text(json.dumps(flow))
    project = Folder(tmp_path / name)
    project.report = savflow("import", path, name, "--format", "json", cwd=tmp_path).json
    return project


def codes(project):
    return [(found["severity"], found["code"]) for found in project.report["diagnostics"]]


def definition(project):
    return {
        path: content
        for path, content in project.contents().items()
        if path.startswith(("savflow", "seeknal"))
    }


def essentials(document):
    """Each node by its id, apart from what a build adds to a description and the order of its targets."""
    nodes = json.loads(json.dumps({node["id"]: node for node in document["nodes"]}))
    for node in nodes.values():
        node.pop("description", None)
        for outlet in node["outlets"]:
            outlet["targets"].sort(key=str)
    return nodes


def test_every_reference_workflow_builds_back_as_it_was(tmp_path):
    for path in workflow_files("savants"):
        original = json.loads(path.read_text())
        project = imported(tmp_path, original, path.stem)
        assert not (project.root / "seeknal/raws").exists(), path.name
        assert "error" not in dict(codes(project)), path.name
        built = project.built()
        assert essentials(built) == essentials(original), path.name
        words = {node["id"]: node.get("description", "") for node in built["nodes"]}
        assert all(words[node["id"]].startswith(node.get("description", "")) for node in original["nodes"])
        assert imported(tmp_path, built, f"{path.stem}_again").built() == built, path.name


def test_a_workflow_builds_back_with_its_steps_wiring_settings_and_positions(tmp_path):
    flow = sales()
    built = essentials(imported(tmp_path, flow).built())
    for node_id, node in essentials(flow.document).items():
        keys = (
            "type",
            "inlets",
            "outlets",
            "position",
            *(() if node["type"] in ("outlet", "summarize") else ("name", "config")),
        )
        assert {key: built[node_id][key] for key in keys} == {key: node[key] for key in keys}
    assert len(built) == len(flow.nodes)


def test_the_files_are_those_that_a_person_would_write(tmp_path):
    project = imported(tmp_path, sales())
    assert project.read("seeknal/blends/managed.yml") == (
        "kind: blend\nname: managed\nleft: filter.large\nright: source.managers\non: [Region]\n"
    )
    assert "input: filter.large.false\n" in project.read("seeknal/destinations/small.yml")
    assert "source.orders: qwertzuiop" in project.read("savflow.yml")
    assert "qwertzuiop" not in project.read("seeknal/sources/orders.yml")
    assert not (project.root / "seeknal/adapters").exists()
    assert (project.root / ".gitignore").exists()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda flow: (
            flow | {"id": "abcdefghij", "folderId": None, "namespace": "n", "version": 7, "owner": {}}
        ),
        lambda flow: {key: flow[key] for key in flow if key != "nodes"} | {"model": {"nodes": flow["nodes"]}},
        lambda flow: flow | {"model": {"nodes": [], "parameters": []}},
        lambda flow: {"recipe": flow},
    ],
)
def test_every_envelope_gives_the_same_project(tmp_path, wrap):
    assert definition(imported(tmp_path, wrap(sales().document))) == definition(
        imported(tmp_path, sales(), "bare")
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_project(tmp_path, encoding):
    (tmp_path / "saved.json").write_bytes(
        json.dumps(sales().document, indent=2).replace("\n", "\r\n").encode(encoding)
    )
    savflow("import", "saved.json", "saved", cwd=tmp_path)
    assert definition(Folder(tmp_path / "saved")) == definition(imported(tmp_path, sales()))


def test_names_are_readable_unique_and_safe_on_every_system(tmp_path):
    flow = Flow()
    flow.source("Orders")
    titles = [
        "Société & Co.",
        "société & co",
        "金额",
        "备注",
        "../../up",
        "NUL",
        "Word " * 40,
        "Twin",
        "Twin",
    ]
    for title in titles:
        flow.add("filter", title, condition("`Units` > 1"), "Orders Columns")
    project = imported(tmp_path, flow)
    names = {path.stem for path in (project.root / "seeknal/filters").iterdir()}
    long_name = "_".join(["word"] * 9)
    assert names == {
        "societe_and_co",
        "societe_and_co_2",
        "filter",
        "filter_2",
        "up",
        "nul_filter",
        long_name,
        "twin",
        "twin_2",
    }
    assert sorted(node["name"] for node in project.built()["nodes"] if node["type"] == "filter") == sorted(
        titles
    )


def test_an_existing_project_is_never_overwritten(tmp_path):
    project = imported(tmp_path, sales())
    before = project.contents()
    assert "project-exists" in savflow("import", "made.json", "made", cwd=tmp_path, code=1).err
    assert project.contents() == before


def test_sample_values_and_keys_that_drop_a_node_are_left_out(tmp_path):
    flow = sales()
    fields = [{"name": "Payee", "dataType": "string", "sampleValues": ["Jo Secret"]}]
    flow.add("source", "Bank", {"id": "asdfghjklq", "type": "csv", "connector": "csv", "fields": fields})
    ai = {"mode": "BATCH", "providerId": "ownprovide", "inputFields": ["Payee"], "serviceType": "LLMService"}
    flow.add("gen_ai", "Ask", ai | {"prompt": "Who?", "rowLimit": "20", "type": "openai"}, "Bank")
    flow.document["sourceProfiles"] = flow.document["datasetProfiles"] = {"Bank": {"fields": fields}}
    project = imported(tmp_path, flow)
    assert not any(b"Secret" in content for content in project.contents().values())
    assert codes(project).count(("warning", "dropped-on-import")) == 2
    built = Flow(project.built())
    assert sorted(built["Bank"]["config"]) == ["connector", "id", "name", "type"]
    assert built["Ask"]["config"] == ai | {"prompt": "Who?", "rowLimit": 20}
    assert "gen_ai.ask: ownprovide" in project.read("savflow.yml")


def test_unknown_keys_survive_at_any_depth_and_stay_with_their_entry(tmp_path):
    flow = sales()
    odd = {"none": None, "zero": 0, "text": "007", "list": [{"on": "no"}, 1.5, ""], "empty": {}}
    flow.document["schedule"] = odd
    flow["Priced"].update(badge=odd, canvasConfig={"locked": True})
    flow["Priced"]["config"]["edits"][1]["tgtCol"]["format"] = "0.00"
    flow["Orders Columns"]["config"]["specs"][0]["id"] = "first"
    flow["Large"]["config"].update(cache=False, extra=odd)
    flow["Totals"]["config"].update(useWindow=True, window=[1, 3])
    flow.add("format", "Tidy", {"extra": {}, "steps": [], "replace": False}, "Priced")
    table = {
        "id": "warehouses",
        "name": "SALES",
        "type": "snowflake",
        "connector": "snowflake",
        "mode": "create",
    }
    flow.add("destination", "Table", table | {"subsequentMode": "upsert", "matchKeys": ["Id"]}, "Tidy")
    flow["Report"]["config"]["emailConfig"] = {"to": ["ap@example.invalid"]}
    project = imported(tmp_path, flow)
    path = "seeknal/transforms/priced.yml"
    project.write(path, project.read(path).replace("edits:\n", "edits:\n  - {add: First, value: 1}\n", 1))

    built = Flow(project.built())
    assert not (project.root / "seeknal/raws").exists()
    assert built.document["schedule"] == built["Priced"]["badge"] == odd
    assert built["Priced"]["canvasConfig"] == {"locked": True}
    assert built["Priced"]["config"]["edits"][1:] == flow["Priced"]["config"]["edits"]
    for title in ("Orders Columns", "Large", "Report", "Tidy", "Table"):
        assert built[title]["config"] == flow[title]["config"]
    assert (built["Totals"]["config"]["useWindow"], built["Totals"]["config"]["window"]) == (True, [1, 3])


def test_an_unknown_step_type_survives_with_its_branches(tmp_path):
    flow = sales()
    flow.add("forecast", "Ahead", {"horizon": 3, "model": {"kind": None}}, "Priced", "Managers Columns")
    flow.marker("Ahead", 0), flow.marker("Ahead", 1)
    flow.output("Errors", "Ahead|1")
    project = imported(tmp_path, flow)
    built = Flow(project.built())
    assert "error" not in dict(codes(project))
    for title, key in (("Ahead", "type"), ("Ahead", "config"), ("Ahead", "inlets"), ("Errors", "inlets")):
        assert built[title][key] == flow[title][key]


def test_a_branch_that_nothing_reads_stays_switched_on(tmp_path):
    flow = sales()
    flow.delete("Small")
    built = Flow(imported(tmp_path, flow).built())
    assert built["Large"]["config"]["useFalsePath"]
    assert len(built.nodes) == len(flow.nodes)


def test_a_compiled_form_does_not_outlive_an_edit_of_its_formula(tmp_path):
    flow = sales()
    flow["Priced"]["config"]["edits"][0].update(
        pipeline=[{"op": "mul", "by": 0.9}], lookup={"fieldId": "amount"}
    )
    flow["Large"]["config"].update(pipeline=[{"op": "gt"}], dataFilterExpr="`Net` > 100")
    project = imported(tmp_path, flow)
    for path, old, new in (("transforms/priced", "0.9", "0.8"), ("filters/large", "100", "200")):
        project.write(f"seeknal/{path}.yml", project.read(f"seeknal/{path}.yml").replace(old, new))
    built = Flow(project.built())
    assert built["Priced"]["config"]["edits"][0] == formula("Net", "`Amount` * 0.8")
    assert "100" not in json.dumps(built["Large"]["config"])
    assert built["Large"]["config"]["pipeline"] is None


def test_savants_own_parameters_survive_and_their_formulas_check(tmp_path):
    flow = sales()
    flow.document["parameters"] = [{"name": "rate", "value": "0.9", "dataType": "number"}]
    flow["Priced"]["config"]["edits"][0]["expression"] = "`Amount` * @rate"
    project = imported(tmp_path, flow)
    built = Flow(project.built())
    assert codes(project) == []
    assert built.document["parameters"] == flow.document["parameters"]
    assert built["Priced"]["config"] == flow["Priced"]["config"]


def test_a_workflow_with_errors_imports_and_lists_them(tmp_path):
    flow = sales()
    flow["Priced"]["config"]["edits"][0]["expression"] = "`Amout` *"
    flow["Totals"]["config"]["aggs"][0]["calc"] = "COUNT DISTINCT"
    flow.disconnect("Small")
    project = imported(tmp_path, flow)
    assert "`Amout` *" in project.read("seeknal/transforms/priced.yml")
    assert "COUNT DISTINCT" in project.read("seeknal/raws/totals.yml")
    for found in (project.report["diagnostics"], project.diagnostics()):
        assert {each["title"] for each in found if each["severity"] == "error"} == {
            "Priced",
            "Totals",
            "Small",
        }


def test_a_file_whose_wiring_cannot_be_read_writes_nothing(tmp_path):
    flow = sales()
    flow["Small"]["id"] = flow["Report"]["id"]
    assert (
        "duplicate-id"
        in savflow("import", flow.save(tmp_path / "flow.json"), "made", cwd=tmp_path, code=1).err
    )
    assert not (tmp_path / "made").exists()


def test_looser_wiring_is_read_and_built_in_the_proper_form(tmp_path):
    flow = sales()
    flow.rewire("Small", "Large", outlet="out_1")
    flow["Orders Columns"]["outlets"][0]["targets"] = [flow["Priced"]["id"]]
    flow["Totals"]["inlets"] = [
        {"id": "in_0", "sources": [{"nodeId": flow["Managed"]["id"], "outletId": "out_0"}]}
    ]
    flow.connect(flow["Large|0"], flow["Large|1"])
    assert essentials(imported(tmp_path, flow).built()) == essentials(
        imported(tmp_path, sales(), "proper").built()
    )


def test_a_file_destination_and_a_window_keep_every_setting(tmp_path):
    flow = sales()
    flow.add(
        "edit", "Ranked", edits(window("Before", "LAG", "Net", partitions=["Region"], offset=2)), "Priced"
    )
    config = workbook(
        "", tabNameMode="field", tabNameField="Region", topLeftCell="B2", subsequentMode="append"
    )
    flow.add("destination", "Book", config, "Ranked")
    project = imported(tmp_path, flow)
    built = Flow(project.built())
    assert [built[title]["config"] for title in ("Ranked", "Book")] == [flow["Ranked"]["config"], config]
    assert "mnbvcxylkj" not in project.read("seeknal/destinations/book.yml")


def test_a_column_given_by_its_id_in_a_formula_is_written_by_its_name(tmp_path):
    flow = sales()
    flow["Priced"]["config"]["edits"] += [formula("Unit Price", "`Each`"), formula("Twice", "unit_price * 2")]
    project = imported(tmp_path, flow)
    assert codes(project) == []
    assert "`Unit Price` * 2" in project.read("seeknal/transforms/priced.yml")
