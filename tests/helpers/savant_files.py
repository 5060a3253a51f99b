"""Workflow files as Savant's builder writes them, and what Savant and its users then do to them."""

import copy
import itertools
import json
import random

from support import savflow

COLUMNS = {"Id": "string", "Region": "string", "Amount": "number", "Units": "integer", "Day": "date"}


def field_id(name):
    return "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in name.lower())


class Flow:
    """A file under construction. Steps go by their titles, and a branch by `Title|index`."""

    def __init__(self, document=None):
        self.document = document or {"name": "Monthly sales", "description": "", "tags": [], "nodes": []}
        self.nodes = self.document["nodes"]
        self._numbers = itertools.count(len(self.nodes))

    def __getitem__(self, title):
        title, _, index = title.partition("|")
        node = next(node for node in self.nodes if node["name"] == title and node["type"] != "outlet")
        return self.by_id(f"{node['id']}|{index}") if index else node

    def by_id(self, node_id):
        return next(node for node in self.nodes if node["id"] == node_id)

    def add(self, savant_type, title, config, *inputs, node_id=None):
        node = {
            "id": node_id or f"{savant_type}_{next(self._numbers):03}new",
            "name": title,
            "type": savant_type,
            "inlets": [],
            "outlets": [] if savant_type == "destination" else [{"id": "out_0", "targets": []}],
            "description": "",
            "config": copy.deepcopy(config),
            "canvasConfig": {},
            "position": {"x": 300.0 * len(self.nodes), "y": 40.5},
        }
        if savant_type == "multi_stack":
            node["inlets"] = [{"id": "in_0", "type": "multisource", "sources": []}]
        senders = [self[sender] for sender in inputs]
        self.nodes.append(node)
        for sender in senders:
            self.connect(sender, node)
        flags = [flag for flag in ("useFalsePath", "useLeftUnmatch", "useRightUnmatch") if config.get(flag)]
        for index in range(len(flags) + 1 if flags else 0):
            self.marker(title, index)
        return node

    def marker(self, title, index):
        node_id = f"{self[title]['id']}|{index}"
        return self.add("outlet", f"Branch {index}", {"outlet": f"out|{index}"}, title, node_id=node_id)

    def connect(self, sender, receiver, inlet=None, outlet="out_0"):
        link = {"source": sender["id"], "sourceOutlet": outlet}
        if receiver["type"] == "multi_stack":
            inlet = "in_0"
            receiver["inlets"][0]["sources"].append(link)
        else:
            inlet = inlet or f"in_{len(receiver['inlets'])}"
            receiver["inlets"] = [port for port in receiver["inlets"] if port["id"] != inlet]
            receiver["inlets"].append({"id": inlet, **link, "sources": []})
        if outlet not in [port["id"] for port in sender["outlets"]]:
            sender["outlets"].append({"id": outlet, "targets": []})
        port = next(port for port in sender["outlets"] if port["id"] == outlet)
        port["targets"].append({"target": receiver["id"], "targetInlet": inlet})

    def disconnect(self, title, inlet="in_0"):
        receiver = self[title]
        next(port for port in receiver["inlets"] if port["id"] == inlet)["source"] = None
        for port in (port for node in self.nodes for port in node["outlets"]):
            port["targets"] = [
                link for link in port["targets"] if link != {"target": receiver["id"], "targetInlet": inlet}
            ]

    def rewire(self, title, sender, inlet="in_0", outlet="out_0"):
        self.disconnect(title, inlet)
        self.connect(self[sender], self[title], inlet, outlet)

    def delete(self, title):
        for inlet in self[title]["inlets"]:
            self.disconnect(title, inlet["id"])
        self.nodes.remove(self[title])

    def source(self, title, columns=COLUMNS):
        self.add("source", title, {"id": "qwertzuiop", "name": title, "type": "csv", "connector": "csv"})
        specs = [
            {"name": name, "dataType": type_, "mappedFrom": name, "required": True}
            for name, type_ in columns.items()
        ]
        self.add("adapter", f"{title} Columns", {"passthroughUnmapped": False, "specs": specs}, title)

    def output(self, title, sender):
        config = {"id": field_id(title), "mode": "update", "name": "CSV", "type": "csv", "connector": "csv"}
        return self.add("destination", title, config, sender)

    def renewed(self, seed=0):
        """As it comes back from Savant: every id is new, and the nodes are in another order."""
        chance, text = random.Random(seed), json.dumps(self.document)
        for node in self.nodes:
            if "|" not in node["id"]:
                new_id = f"{node['type']}_{''.join(chance.choices('ghijklmnopqrstuvwxyz', k=6))}"
                text = text.replace(f'"{node["id"]}', f'"{new_id}')
        document = json.loads(text)
        chance.shuffle(document["nodes"])
        return Flow(document)

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(self.document, indent=1))
        return path

    def diagnostics(self, folder):
        path = self.save(folder / "flow.json")
        return savflow("check", path, "--format", "json", cwd=folder, code=None).json["diagnostics"]


def formula(name, expression, data_type="number", replaces=None):
    target = {"id": field_id(name), "name": name} | ({"dataType": data_type} if data_type else {})
    edit = {"mode": "expression", "action": "add_col", "tgtCol": target, "expression": expression}
    return edit | ({"action": "replace", "replaceTgt": replaces} if replaces else {})


def edits(*entries, hidden=(), ordered=()):
    return {"edits": list(entries), "hiddenFields": list(hidden), "orderedFields": list(ordered)}


def argument(column):
    return {"expr": "", "type": "field", "error": "", "constantValue": "", "selectedField": column}


def window(name, calc, column=None, sorts=(("Day", "asc"),), partitions=(), **params):
    settings = {"arg": column and argument(column), "calc": calc, "sorts": [list(pair) for pair in sorts]}
    settings |= {"params": {"delimeter": ", ", **params}, "partitions": list(partitions)}
    target = {"id": field_id(name), "name": name}
    return {"calc": settings, "mode": "builder", "action": "add_col", "tgtCol": target, "expression": ""}


def aggregate(name, calc, column):
    target = {"id": field_id(name), "name": name, "dataType": "number"}
    return {"arg": argument(column), "calc": calc, "params": {"delimeter": ", "}, "tgt_col": target}


def summary(*aggregates, keys=("Region",)):
    return {
        "aggs": list(aggregates),
        "sorts": [],
        "window": [0, None],
        "groupBy": list(keys),
        "useWindow": False,
    }


_FILTER = {
    "joiner": "and",
    "useFalsePath": False,
    "pipeline": None,
    "dataFilterExpr": None,
    "dataFilterLookUp": None,
}


def condition(expression, **more):
    return _FILTER | {"mode": "expression", "filter": [], "rules": [{"expression": expression}]} | more


def rules(*rows, **more):
    return _FILTER | {"mode": "wizard", "rules": [], "filter": list(rows)} | more


def rule(column, operator, value="", data_type="number", **more):
    row = {"id": field_id(column), "name": column, "value": value, "dataType": data_type}
    return row | {"logicalOperator": "AND", "conditionalOperator": operator} | more


def join(left, right, regions=("T1_N_T2",), op="eq", **more):
    sides = {
        f"{side}Metadata": {"id": field_id(name), "name": name, "dataType": "string"}
        for side, name in (("lhs", left), ("rhs", right))
    }
    config = {
        "on": [{"op": op, "lhs": left, "rhs": right, **sides}],
        "joiner": "and",
        "regions": list(regions),
    }
    return config | {"useLeftUnmatch": False, "useRightUnmatch": False} | more


def workbook(tab="Sales", **more):
    writer = {"delimiter": ",", "qualifier": '"', "escape": "\\", "charset": "UTF_8"}
    file = {
        "fileType": "EXCEL",
        "folderLink": "https://files.example.invalid/close",
        "fileName": "Close",
        "fileNameMode": "static",
        "fileNameField": "",
        "tabName": tab,
        "tabNameMode": "static",
        "tabNameField": "",
        "subFolderName": "",
        "subFolderNameMode": "static",
        "subFolderNameField": "",
        "topLeftCell": "",
        "subsequentMode": "replace",
        "formatFromTemplate": False,
        "flatFileConfig": {"headerless": False, "fileWriterProps": writer},
    }
    system = {"id": "mnbvcxylkj", "name": "Book", "type": "onedrive", "connector": "onedrive"}
    return system | {"fileSystemConfig": file | more}


def sales():
    """Two sources, a transform, a filter that splits, a blend, a summary, and two outputs."""
    flow = Flow()
    flow.source("Orders")
    flow.source("Managers", {"Region": "string", "Manager": "string", "Level": "integer"})
    priced = edits(formula("Net", "`Amount` * 0.9"), formula("Each", "`Net` / `Units`"))
    flow.add("edit", "Priced", priced, "Orders Columns")
    flow.add("filter", "Large", rules(rule("Net", ">", "100"), useFalsePath=True), "Priced")
    flow.add("blend", "Managed", join("Region", "Region"), "Large|0", "Managers Columns")
    flow.add("summarize", "Totals", summary(aggregate("Total", "SUM", "Net")), "Managed")
    flow.output("Report", "Totals")
    flow.output("Small", "Large|1")
    return flow
