import base64
import random

import pytest

from python_files import ORDERS, custom_node, flowfile_text, orders

KERNEL = 'environment: str = "kernel"'
ACTIONS = "ColumnActionInput(actions=['sum', nd.ActionOption('max', 'Most')], data_types=nd.Types.Numeric)"
BLOB = base64.b64encode(random.Random(0).randbytes(900)).decode()


def errors(project):
    return [(error["code"], error["file"].rpartition(".")[2]) for error in project.diagnostics("error")]


@pytest.mark.parametrize(
    ("control", "value", "code"),
    [
        ("TextInput()", "[a]", "invalid-value"),
        ("NumericInput()", "many", "invalid-value"),
        ("NumericInput(min_value=-1)", "-1.50", "invalid-value"),
        ("SliderInput()", "101", "invalid-value"),
        ("ToggleSwitch()", "yes", "invalid-value"),
        ("SingleSelect(options=[('a', 'Label')])", "Label", "invalid-value"),
        ("SingleSelect(options=nd.IncomingColumns)", "Amont", "unknown-column"),
        ("MultiSelect(options=['a'])", "a", "invalid-value"),
        ("MultiSelect(options=['a'])", "[a, b]", "invalid-value"),
        ("ColumnSelector(required=True)", "null", "missing-key"),
        ("ColumnSelector(required=True, multiple=True)", "[]", "missing-key"),
        ("ColumnSelector()", "[Id]", "invalid-value"),
        ("ColumnSelector(multiple=True)", "[Id, Amont]", "unknown-column"),
        (ACTIONS, "{rows: [{column: Id, action: sum}]}", "type-mismatch"),
        (ACTIONS, "{rows: [{column: Count, action: Most}]}", "invalid-value"),
        (ACTIONS, "{rows: [Count]}", "invalid-value"),
        (ACTIONS, "{group_by_columns: [Amont]}", "unknown-column"),
        (ACTIONS, "{group_by: [Id]}", "unknown-setting"),
        ("SecretSelector(name_prefix='BANK_')", "KEY", "invalid-value"),
        ("FilePicker(file_types=['csv'])", "a.txt", "invalid-value"),
        ("TextInput()", "a\n    choise: b", "unknown-setting"),
        ("TextInput()", "a\n  from: {}", "unknown-setting"),
    ],
)
def test_a_setting_is_held_against_its_control(project, control, value, code):
    keys = f"inputs: [source.orders]\nsettings:\n  form:\n    choice: {value}"
    custom_node(orders(project), "a", keys, controls=f"choice=nd.{control}")
    [error] = project.diagnostics("error")
    assert (error["code"], error["file"], error["line"]) == (
        code,
        "seeknal/customs/a.yml",
        7 + ("\n" in value),
    )


@pytest.mark.parametrize(
    ("types", "accepted"),
    [
        ("nd.Types.Numeric", "Count Amount"),
        ("nd.Types.Int", "Count"),
        ("pl.Float64", "Amount"),
        ("['i32', 'UTF8']", "Id Count"),
        ("nd.Types.Date", "Day At"),
        ("nd.DataType.Datetime", "At"),
        ("[nd.Types.Bool, 'pl.Categorical']", "Id Paid"),
        ("[nd.Types.Complex, nd.Types.Bytes]", ""),
        ("nd.Types.All", " ".join(ORDERS)),
        ("'money'", " ".join(ORDERS)),
    ],
)
def test_a_type_filter_is_held_against_the_real_columns(project, types, accepted):
    keys = f"inputs: [source.orders]\nsettings: {{form: {{some: [{', '.join(ORDERS)}]}}}}"
    custom_node(
        orders(project), "a", keys, controls=f"some=nd.ColumnSelector(multiple=True, data_types={types})"
    )
    refused = [error["message"].split("`")[1] for error in project.diagnostics("error")]
    assert [name for name in ORDERS if name not in refused] == accepted.split()


@pytest.mark.parametrize(
    ("top", "rule"),
    [
        ("eval('1')", 1),
        ("from importlib import import_module as load; load('os')", 2),
        ("import base64; text = base64.b64decode(''); exec(text)", 3),
        ("getattr(pl, 'c' + 'ol')", 4),
        ("globals()['pl']", 4),
        ("import ctypes", 5),
        ("import os as system; system.popen('ls')", 6),
        ("import subprocess; subprocess.run('ls', shell=True)", 7),
        ("import subprocess; subprocess.run(['ls', pl.__name__])", 7),
        ("import socket, subprocess", 8),
        ("import sys; sys._getframe()", 9),
        ("import subprocess; subprocess.run(['pip', 'list'])", 10),
        pytest.param(f"text = '{'a ' * 2049}'", 11, id="long"),
        pytest.param(f"text = '{BLOB}'", 11, id="encoded"),
        ("from os import environ; [name for name in environ]", 12),
    ],
)
def test_each_deny_rule_is_reported_at_its_line(project, top, rule):
    custom_node(orders(project), "a", top=top)
    [error] = [error for error in project.diagnostics("error") if f"FF-SEC-{rule:03}" in error["message"]]
    assert (error["file"], error["line"]) == ("seeknal/customs/a.py", 3)


def test_look_alikes_of_denied_code_pass(project):
    top = "import os, re, subprocess; re.compile('a'); getattr(pl, 'col'); subprocess.run(['ls']); os.name"
    custom_node(orders(project), "a", top=top, body="return inputs[0].select(pl.col('a').list.eval(1))")
    assert errors(project) == []


@pytest.mark.parametrize(
    ("parts", "code"),
    [
        ({"top": "import flowfile_core.database"}, "forbidden-import"),
        ({"top": "from flowfile import FlowFrame"}, "forbidden-import"),
        ({"top": "class Other(nd.CustomNodeBase): ..."}, "node-class"),
        ({"top": "def broken(:"}, "python-syntax"),
        ({"fields": "title = 'No annotation'"}, "node-class"),
        ({"fields": "environment: str = 'docker'"}, "node-class"),
        ({"fields": "output_names: list[str] = ['../a']"}, "node-class"),
        ({"fields": "output_names: list[str] = list('ab')"}, "not-literal"),
        ({"fields": f"{KERNEL}\ndependencies: list[str] = ['-e .']"}, "invalid-dependency"),
        ({"fields": "example_inputs: list = [{'x': [5, 6.5]}]"}, "invalid-example"),
        ({"fields": "example_inputs: list = [{'x': [1], 'y': [1, 2]}]"}, "invalid-example"),
        ({"fields": "example_inputs: list = {'x': [1]}"}, "invalid-example"),
        ({"body": "return form.rat.value", "controls": "rate=nd.NumericInput()"}, "unknown-setting"),
        ({"body": "return self.settings_schema.other.rate"}, "unknown-setting"),
        ({"fields": KERNEL, "top": "RATE = 2", "body": "return RATE"}, "lost-in-kernel"),
        ({"fields": KERNEL, "body": "return nd.Types"}, "lost-in-kernel"),
        ({"fields": KERNEL, "body": "return self.node_name"}, "lost-in-kernel"),
        (
            {
                "fields": f"{KERNEL}\ndef step(self): return double()",
                "top": "def double(): ...",
                "body": "self.step()",
            },
            "lost-in-kernel",
        ),
        (
            {"fields": KERNEL, "body": "form.key.secret_value", "controls": "key=nd.SecretSelector()"},
            "lost-in-kernel",
        ),
    ],
)
def test_a_mistake_in_the_file_is_found_without_running_it(project, parts, code):
    custom_node(orders(project), "a", **parts)
    assert errors(project) == [(code, "py")]


def test_a_kernel_keeps_imports_locals_and_the_hooks_that_run_outside_it(project):
    fields = f"{KERNEL}\ndef example_artifacts(self): return {{'a': self.example_inputs, 'b': RATE}}"
    body = "RATE: nd.Types = math.pi\nlogging.info(flowfile_ctx)\nreturn inputs[0]"
    custom_node(orders(project), "a", fields=fields, top="import math\nRATE = 2", body=body)
    assert errors(project) == []


def test_what_would_go_wrong_only_in_flowfile_is_a_warning(project):
    custom_node(orders(project), "a", body="flowfile_ctx.log('a')", controls="a=nd.TextInput(defualt='a')")
    assert sorted(project.codes("warning")) == ["ignored-setting", "kernel-only", "open-schema"]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ("inputs: [source.orders, source.orders]", "invalid-value"),
        ("", "invalid-example"),
        ("inputs: [source.orders]\nartifacts: [source.orders]", "invalid-value"),
        ("inputs: [source.orders]\ncolumns: {other: {Id: string}}", "unknown-branch"),
    ],
)
def test_the_yaml_file_must_fit_the_node(project, keys, code):
    custom_node(orders(project), "a", keys)
    assert errors(project) == [(code, "yml")]


def test_the_file_must_lie_beside_its_node(project):
    project.write("seeknal/a.json", flowfile_text())
    project.node("custom.a", "file: ../a.json")
    assert errors(project) == [("missing-file", "yml")]


def test_diff_mv_and_rm_take_the_python_file_along(project):
    custom_node(orders(project), "a")
    project.commit()
    custom_node(project, "a", body="# Why.\nreturn inputs[0]")
    assert project("diff", "HEAD", "--format", "json").json["changes"] == []
    custom_node(project, "a", body="return inputs[0].head()")
    assert project("diff", "HEAD", "--format", "json").json["affected"] == ["custom.a"]
    project("mv", "a", "b")
    assert errors(project) == []
    project("rm", "b", "--yes")
    assert not list(project.root.glob("seeknal/customs/*"))
