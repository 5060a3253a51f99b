"use strict";
// Users' text reaches the page only through `append`, which never reads it as HTML.

const MOST_LISTED = 100;
const SMALLEST_LEGIBLE = 0.15;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = new Map(Object.entries(data.nodes));
const canvas = byId("canvas");
const svg = canvas.querySelector("svg");
const boxes = [...svg.querySelectorAll(".box")];
const links = [...svg.querySelectorAll(".link")];

for (const node of nodes.values()) node.readers = [];
for (const [id, node] of nodes) {
  for (const input of node.inputs) nodes.get(input).readers.push(id);
  node.searched = [id, node.title, node.text, ...node.columns.map(([name]) => name)].join("\n").toLowerCase();
}

// Pan and zoom

const { x, y, width, height } = svg.viewBox.baseVal;
const whole = { x, y, width, height };
const view = { x: 0, y: 0, scale: 1 }; // the point at the centre, and pixels per unit
const fittingScale = () => Math.min(canvas.clientWidth / whole.width, canvas.clientHeight / whole.height, 1);

function redraw() {
  const [width, height] = [canvas.clientWidth / view.scale, canvas.clientHeight / view.scale];
  svg.setAttribute("viewBox", `${view.x - width / 2} ${view.y - height / 2} ${width} ${height}`);
  svg.classList.toggle("far", view.scale < SMALLEST_LEGIBLE);
}

function fit() {
  Object.assign(view, { x: whole.x + whole.width / 2, y: whole.y + whole.height / 2, scale: fittingScale() });
  redraw();
}

function zoom(factor, fromCentreX = 0, fromCentreY = 0) {
  const scale = Math.min(Math.max(view.scale * factor, fittingScale() / 2), 3);
  view.x += fromCentreX / view.scale - fromCentreX / scale;
  view.y += fromCentreY / view.scale - fromCentreY / scale;
  view.scale = scale;
  redraw();
}

function centreOn(id) {
  const box = boxes.find((each) => each.dataset.node === id);
  const { e, f } = box.transform.baseVal[0].matrix;
  Object.assign(view, { x: e + 65, y: f + 48, scale: Math.max(view.scale, 0.6) });
  redraw();
}

let dragged = 0;
canvas.addEventListener("pointerdown", (start) => {
  const from = { ...view };
  const done = new AbortController();
  const follow = (now) => {
    const [across, down] = [now.clientX - start.clientX, now.clientY - start.clientY];
    dragged = Math.max(dragged, Math.hypot(across, down));
    Object.assign(view, { x: from.x - across / view.scale, y: from.y - down / view.scale });
    redraw();
  };
  dragged = 0;
  addEventListener("pointermove", follow, { signal: done.signal });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => done.abort(), { signal: done.signal });
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top, width, height } = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 400), event.clientX - left - width / 2, event.clientY - top - height / 2);
}, { passive: false });
byId("zoom-in").addEventListener("click", () => zoom(1.5));
byId("zoom-out").addEventListener("click", () => zoom(1 / 1.5));
byId("fit").addEventListener("click", fit);
addEventListener("resize", redraw);

// The panel

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.flat().filter(Boolean));
  return made;
}

const badge = (text, style = "") => element("span", `badge ${style}`, text);
const quiet = (text) => element("p", "quiet", text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const section = (title, content) => (content.length ? [element("h3", "", title), ...content] : []);

function goTo(id) {
  choose(id);
  centreOn(id);
}

function nodeButtons(entries) {
  const buttons = entries.slice(0, MOST_LISTED).map((entry) => {
    const [id, detail] = [entry].flat();
    const button = element("button", "", id, detail && element("span", "quiet", ` · ${detail}`));
    button.addEventListener("click", () => goTo(id));
    return button;
  });
  return entries.length > MOST_LISTED ? [...buttons, quiet(`and ${entries.length - MOST_LISTED} more`)] : buttons;
}

function fill(...content) {
  byId("panel").replaceChildren(...content.flat().filter(Boolean));
  byId("panel").scrollTop = 0;
}

function light(ids, chosen) {
  svg.classList.toggle("narrowed", Boolean(ids));
  for (const box of boxes) {
    box.classList.toggle("lit", Boolean(ids?.has(box.dataset.node)));
    box.classList.toggle("chosen", box.dataset.node === chosen);
  }
  for (const link of links) link.classList.toggle("lit", Boolean(ids?.has(link.dataset.from) && ids.has(link.dataset.to)));
}

function reached(id, direction) {
  const found = new Set([id]);
  for (const each of found) for (const next of nodes.get(each)[direction]) found.add(next);
  return found;
}

function columnOrigins(id, name) {
  const found = new Map([["", [id, name]]]);
  for (const [node, column] of found.values()) {
    const sources = nodes.get(node).columns.find(([each]) => each === column)?.[2] ?? [];
    for (const source of sources) found.set(JSON.stringify(source), source);
  }
  return [...found.values()].slice(1);
}

function columnRow(id, [name, type]) {
  const row = element("details", "", element("summary", "", element("span", "", name), element("span", "quiet", type)));
  row.addEventListener("toggle", () => {
    const origins = columnOrigins(id, name);
    row.append(element("div", "", quiet(origins.length ? "Comes from" : "Starts here"), nodeButtons(origins)));
  }, { once: true });
  return row;
}

const changeLines = ({ lines }) => (lines.length ? [element("pre", "", lines.join("\n"))] : []);

function choose(id) {
  const node = nodes.get(id);
  const [upstream, downstream] = [reached(id, "inputs"), reached(id, "readers")];
  light(new Set([...upstream, ...downstream]), id);
  fill(
    element("h2", "", node.title),
    quiet(id),
    badge(Number.isInteger(node.rows) ? `${counted(node.rows, "row")} in the last run` : "no row count yet"),
    data.summary.local.includes(id) && badge("not computed by Savant"),
    node.change && badge(node.change.change, node.change.change),
    node.change?.breaking && badge("breaking", "breaking"),
    node.description && element("p", "", node.description),
    section("Changes", node.change ? changeLines(node.change) : []),
    section("Settings", [element("pre", "", node.text), quiet(node.file)]),
    section("Columns", node.columns.map((column) => columnRow(id, column))),
    node.open && quiet("The data may deliver more columns."),
    section(`Reads (${upstream.size - 1} upstream)`, nodeButtons(node.inputs)),
    section(`Feeds (${downstream.size - 1} downstream)`, nodeButtons(node.readers)),
  );
}

function overview() {
  const { description, environment, against, workflow_change: own } = data.summary;
  const changed = [...nodes].filter(([, node]) => node.change).map(([id, node]) => [id, node.change.change]);
  const present = [...nodes.keys()].filter((id) => nodes.get(id).change?.change !== "removed");
  const ofKind = (kind) => present.filter((id) => id.startsWith(`${kind}.`));
  light(null);
  fill(
    element("h2", "", counted(present.length, "node")),
    quiet(`Environment: ${environment}`),
    description && element("p", "", description),
    against ? section(`Changes since ${against}`, [
      ...(changed.length || own ? nodeButtons(changed) : [quiet("None.")]),
      ...(own ? changeLines(own) : []),
      ...["added", "modified", "removed", "affected"].map((mark) => badge(mark, mark)),
    ]) : [],
    section("Sources", nodeButtons(ofKind("source"))),
    section("Destinations", nodeButtons(ofKind("destination"))),
    section("Getting around", [quiet("Click a step for its settings, columns and lineage. Drag to pan, scroll to zoom.")]),
  );
}

// Search and keys

function matches() {
  const wanted = byId("search").value.trim().toLowerCase();
  const named = (id) => Number(`${id}\n${nodes.get(id).title}`.toLowerCase().includes(wanted));
  return [...nodes.keys()].filter((id) => nodes.get(id).searched.includes(wanted)).sort((a, b) => named(b) - named(a));
}

byId("search").addEventListener("input", () => {
  if (!byId("search").value.trim()) return overview();
  const found = matches();
  light(new Set(found));
  fill(element("h2", "", `${counted(found.length, "node")} found`), nodeButtons(found));
});
canvas.addEventListener("click", (event) => {
  const box = event.target.closest(".box");
  if (dragged < 5) box ? choose(box.dataset.node) : overview();
});
addEventListener("keydown", (event) => {
  const searching = event.target === byId("search");
  if (event.key === "Escape") {
    byId("search").value = "";
    overview();
  } else if (event.key === "Enter" && searching) {
    matches().slice(0, 1).forEach(goTo);
  } else if (event.key === "/" && !searching) {
    event.preventDefault();
    byId("search").focus();
  }
});

fit();
if (view.scale < SMALLEST_LEGIBLE) {
  // A workflow too large to read whole opens at its start.
  view.scale = 0.4;
  view.x = whole.x + Math.min(canvas.clientWidth / view.scale, whole.width) / 2;
  view.y = whole.y + Math.min(canvas.clientHeight / view.scale, whole.height) / 2;
  redraw();
}
overview();
