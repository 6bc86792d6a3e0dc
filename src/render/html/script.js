"use strict";
const report = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 100;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const state = { column: null, sign: 1, shown: PAGE_SIZE, open: new Set() };
const getElement = (id) => document.getElementById(id);

// Strings among the children become text nodes, so nothing from a cluster is ever read as markup.
function populateNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat());
  return node;
}
const createHtml = (tag, attributes, ...children) => populateNode(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
  populateNode(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const formatMoney = (amount) =>
  amount.toLocaleString("en", { minimumFractionDigits: amount < 100 ? 2 : 0, maximumFractionDigits: amount < 100 ? 2 : 0 });
const formatChange = ([current, recommended]) => (current === recommended ? current ?? "–" : `${current ?? "none"} → ${recommended ?? "none"}`);
const computeChangeSize = ([current, recommended]) => Math.abs((recommended ?? 0) - (current ?? 0));
const formatTime = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");
const sumField = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const formatWorkloadName = (row) => `${row.namespace}/${row.name}`;
function formatAmount(resource, value) {
  if (resource === "cpu") return value < 1000 ? `${Math.round(value)}m` : `${+(value / 1000).toFixed(2)}`;
  return value < 2 ** 33 ? `${Math.round(value / 2 ** 20)}Mi` : `${+(value / 2 ** 30).toFixed(1)}Gi`;
}

const buildValueColumn = (label, resource, field) => ({
  label,
  style: () => "value",
  key: (row) => computeChangeSize(row[resource][field]),
  text: (row) => formatChange(row[resource].text[field === "request" ? 0 : 1]),
});
const buildPriceColumn = (label, key, style) => ({
  label,
  style: () => `number ${style}`,
  key: (row) => row[key],
  text: (row) => (row[key] ? formatMoney(row[key]) : ""),
});
const COLUMNS = [
  { label: "Workload", key: formatWorkloadName, isText: true },
  { label: "Status", key: (row) => row.status, isText: true, style: (row) => row.status, text: (row) => row.status },
  buildValueColumn("CPU request", "cpu", "request"),
  buildValueColumn("CPU limit", "cpu", "limit"),
  buildValueColumn("Memory request", "memory", "request"),
  buildValueColumn("Memory limit", "memory", "limit"),
  buildPriceColumn("Saves", "savings", "good"),
  buildPriceColumn("Adds", "increases", "bad"),
];

function renderChart(row, resource) {
  const { series, peak, bounds, request, limit, text } = row[resource];
  const heading = createHtml("h3", {}, resource === "cpu" ? "CPU" : "Memory");
  if (!series) return createHtml("div", {}, heading, createHtml("small", {}, "No usage is recorded."));
  const [left, right, top, bottom] = [46, 350, 10, 150];
  const levels = [request, limit].flatMap(([current, recommended], index) => {
    const [name, style] = index ? ["limit", "bad"] : ["request", "good"];
    const recommendedLevel = { value: recommended, label: `${current === recommended ? "" : "advised "}${name} ${text[index][1]}`, style };
    const currentLevel = { value: current, label: `${name} now ${text[index][0]}`, style: "quiet was" };
    return (current === recommended ? [recommendedLevel] : [recommendedLevel, currentLevel]).filter((level) => level.value);
  });
  // A level far above the peak would flatten the chart, so it is drawn at the top, with an arrow.
  const axisMax = Math.max(1, peak, ...levels.map((level) => level.value).filter((value) => value <= 4 * peak)) * 1.08;
  const toY = (value) => bottom - (bottom - top) * Math.min(value / axisMax, 1);
  const width = (right - left) / series.length;
  const bars = [...series].map((digit, index) =>
    digit === " " ? "" : `M${left + index * width} ${bottom}V${toY((DIGITS.indexOf(digit) / 63) * peak)}h${width}V${bottom}`);
  let lastLabel = 0;
  const lines = levels.sort((a, b) => b.value - a.value).map(({ value, label, style }) => {
    lastLabel = Math.max(toY(value) + 4, lastLabel + 12);
    return createSvg("g", { class: style },
      createSvg("line", { x1: left, x2: right, y1: toY(value), y2: toY(value) }),
      createSvg("text", { x: right + 5, y: lastLabel }, value > axisMax ? `↑ ${label}` : label));
  });
  const [start, end] = report.window;
  const kills = (resource === "memory" ? row.kills : []).filter((at) => at >= start).map((at) =>
    createSvg("text", { class: "bad", x: left + ((right - left) * (at - start)) / (end - start), y: bottom - 4, "text-anchor": "middle" }, "✕"));
  const description = `The busiest pod peaks at ${formatAmount(resource, peak)}.`;
  const bandDescription = bounds ? ` The band is the bounds, ${formatAmount(resource, bounds[0])} to ${formatAmount(resource, bounds[1])}.` : "";
  return createHtml("div", {}, heading, createHtml("small", {}, description + bandDescription + (kills.length ? " ✕ is an OOM kill." : "")),
    createSvg("svg", { viewBox: "0 0 500 190", role: "img", "aria-label": description },
      bounds ? createSvg("rect", { class: "band", x: left, width: right - left, y: toY(bounds[1]), height: toY(bounds[0]) - toY(bounds[1]) }) : [],
      createSvg("path", { class: "usage", d: bars.join("") }), lines, kills,
      createSvg("g", { class: "quiet" },
        [0, peak].map((value) => createSvg("text", { x: left - 5, y: toY(value) + 4, "text-anchor": "end" }, formatAmount(resource, value))),
        createSvg("text", { x: left, y: bottom + 16 }, formatTime(start)),
        createSvg("text", { x: right, y: bottom + 16, "text-anchor": "end" }, `${formatTime(end)} UTC`))));
}

function formatYaml(row) {
  const formatSection = (name, index) => {
    const lines = ["cpu", "memory"].filter((key) => row[key].text[index][1]).map((key) => `    ${key}: "${row[key].text[index][1]}"\n`);
    return lines.length ? `  ${name}:\n${lines.join("")}` : "";
  };
  const targets = row.hpaTargets.map((tag) => `# Only together with the new target: ${tag}\n`);
  const floor = row.oomFloor ? `# Annotate the workload, so that the limit persists: rightsize/oom-floor: ${row.container}=${row.oomFloor}\n` : "";
  return `# CPU and memory only: keep any other resource, such as a GPU.\n${targets.join("")}${floor}resources:\n${formatSection("requests", 0)}${formatSection("limits", 1)}`;
}

function renderDetails(row) {
  const snippet = createHtml("pre", {}, formatYaml(row));
  const copy = (event) => {
    getSelection().selectAllChildren(snippet);
    navigator.clipboard?.writeText(snippet.textContent).then(() => (event.target.textContent = "Copied"), () => {});
  };
  return createHtml("tr", { class: "detail" }, createHtml("td", { colspan: COLUMNS.length },
    createHtml("div", { class: "charts" }, renderChart(row, "cpu"), renderChart(row, "memory")),
    createHtml("ul", {}, row.notes.map((note) => createHtml("li", {}, note))),
    row.patchable ? [snippet, createHtml("button", { type: "button", class: "plain", click: copy }, "Copy YAML")]
      : createHtml("small", {}, "There is nothing to change in its template.")));
}

function renderTableRow(row) {
  const toggle = (event) => {
    const [button, line] = [event.currentTarget, event.currentTarget.closest("tr")];
    if (state.open.delete(row)) line.nextSibling.remove();
    else state.open.add(row) && line.after(renderDetails(row));
    button.setAttribute("aria-expanded", state.open.has(row));
  };
  const description = [`${row.kind}, ${row.container}, ${row.pods} ${row.pods === 1 ? "pod" : "pods"}`,
    ...(row.changeRisk ? [`${row.changeRisk}-risk change`] : []), ...row.tags].join(" · ");
  const line = createHtml("tr", {},
    createHtml("td", {}, createHtml("button", { type: "button", class: "name", "aria-expanded": state.open.has(row), click: toggle }, formatWorkloadName(row)),
      createHtml("small", {}, description)),
    COLUMNS.slice(1).map((column) => createHtml("td", { class: column.style(row), "data-label": column.label }, column.text(row))));
  return state.open.has(row) ? [line, renderDetails(row)] : [line];
}

function renderGroupRow(name, rows) {
  return createHtml("tr", { class: "group" },
    createHtml("th", { colspan: COLUMNS.length - 2, scope: "rowgroup" }, name,
      createHtml("small", {}, `${rows.length} containers, about ${formatMoney(sumField(rows, "cost"))} ${report.currency} a month`)),
    createHtml("th", { class: "number good" }, formatMoney(sumField(rows, "savings"))),
    createHtml("th", { class: "number bad" }, formatMoney(sumField(rows, "increases"))));
}

function renderTable() {
  const [words, status, groupKey] = [getElement("find").value.toLowerCase().split(/\s+/), getElement("status").value, getElement("group").value];
  const rows = report.rows.filter((row) => (!status || row.status === status) && words.every((word) => row.words.includes(word)));
  const { column, sign } = state;
  if (column) rows.sort((a, b) => sign * (column.key(a) > column.key(b) ? 1 : column.key(a) < column.key(b) ? -1 : 0));
  const groups = new Map();
  for (const row of rows) (groups.get(row[groupKey]) ?? groups.set(row[groupKey], []).get(row[groupKey])).push(row);
  const lines = document.createDocumentFragment();
  let remainingCount = state.shown;
  for (const [name, groupRows] of groups) {
    if (groupKey) lines.append(renderGroupRow(name, groupRows));
    for (const row of groupRows.slice(0, Math.max(remainingCount, 0))) lines.append(...renderTableRow(row));
    remainingCount -= groupRows.length;
  }
  getElement("body").replaceChildren(lines);
  getElement("count").textContent = `${Math.min(rows.length, state.shown)} of ${rows.length} shown`;
  getElement("more").hidden = remainingCount >= 0;
}

function sortBy(column, header) {
  state.sign = state.column === column ? -state.sign : column.isText ? 1 : -1;
  state.column = column;
  for (const other of getElement("head").children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", state.sign > 0 ? "ascending" : "descending");
  renderTable();
}

function expandRow(row) {
  [getElement("find").value, getElement("status").value] = [`${formatWorkloadName(row)} ${row.container}`, ""];
  state.open.add(row);
  renderTable();
  getElement("body").querySelector("[aria-expanded=true]").focus();
}

function renderTopFive(id, key, describeRow, renderValue) {
  const rows = report.rows.filter((row) => row[key] > 0).sort((a, b) => b[key] - a[key]).slice(0, 5);
  const renderItem = (row) => createHtml("li", {},
    createHtml("button", { type: "button", class: "name", click: () => expandRow(row) }, formatWorkloadName(row), createHtml("small", {}, `${row.container}: ${describeRow(row)}`)),
    renderValue(row));
  getElement(id).append(...(rows.length ? rows.map(renderItem) : [createHtml("li", { class: "quiet" }, "None was found.")]));
}

// Lists the values that increase (`sign` 1) or decrease (`sign` -1).
function listChanges(row, sign) {
  const all = ["cpu", "memory"].flatMap((resource) => ["request", "limit"].map((field, index) => {
    const [current, recommended] = row[resource][field];
    const isChanged = recommended !== null && (current !== null || field === "request") && Math.sign(recommended - (current ?? 0)) === sign;
    return isChanged ? `${resource === "cpu" ? "CPU" : "memory"} ${field} ${formatChange(row[resource].text[index])}` : [];
  }));
  return all.flat().join(", ");
}

function initializePage() {
  for (const row of report.rows) row.words = [formatWorkloadName(row), row.kind, row.container, row.group, ...row.tags].join(" ").toLowerCase();
  const renderCard = (label, value, style, note) => createHtml("div", {}, label, createHtml("b", { class: style }, value), createHtml("small", {}, note));
  const monthly = `${report.currency} a month, estimated`;
  const getReservedCardParts = ([totals, percent]) => [percent ?? totals, "", totals];
  getElement("about").textContent = `${report.summary[0]} ${report.summary[3]}`;
  getElement("totals").append(
    renderCard("Requests cost", report.cost.current, "", monthly),
    renderCard("Savings", report.cost.savings, "good", monthly),
    renderCard("Increases", report.cost.increases, "bad", monthly),
    renderCard("Cores requested", ...getReservedCardParts(report.reserved[0])),
    renderCard("Memory requested", ...getReservedCardParts(report.reserved[1])));
  getElement("method").textContent = `Costs are estimates: requests, times average replicas or running time, at ${report.prices}. ` +
    "A decrease saves money only once nodes are removed. Open a container for its charts, notes and YAML.";
  const getRiskLabel = (row) => row.tags.find((tag) => ["oom-killed", "throttled", "growing"].includes(tag)) ?? row.status;
  renderTopFive("risks", "risk", (row) => listChanges(row, 1), (row) => createHtml("span", { class: "bad" }, getRiskLabel(row)));
  renderTopFive("savings", "savings", (row) => listChanges(row, -1), (row) => createHtml("span", { class: "good" }, `${formatMoney(row.savings)} ${report.currency}`));
  getElement("idle-section").hidden = report.idle.length === 0;
  getElement("idle").append(...report.idle.map(([name, podCount, cpu, memory, cost]) => createHtml("li", {},
    createHtml("span", {}, name, createHtml("small", {}, `${podCount} × ${cpu} of CPU and ${memory} of memory`)),
    createHtml("span", {}, `${cost} ${report.currency} a month`))));

  getElement("head").append(...COLUMNS.map((column) => createHtml("th", { scope: "col", class: column.style?.({ status: "" }).split(" ")[0] ?? "" },
    createHtml("button", { type: "button", click: (event) => sortBy(column, event.currentTarget.parentNode) }, column.label))));
  getElement("status").append(...[...new Set(report.rows.map((row) => row.status))].sort().map((name) => createHtml("option", {}, name)));
  const groupings = [["namespace", "Namespace"], ["kind", "Kind"], ["status", "Status"]];
  if (report.grouping && report.grouping !== "namespace") groupings.push(["group", report.grouping]);
  getElement("group").append(...groupings.map(([value, name]) => createHtml("option", { value }, name)));
  if (report.grouping) getElement("group").value = report.grouping === "namespace" ? "namespace" : "group";
  const createRowCountHandler = (count) => () => ((state.shown = count()), renderTable());
  for (const id of ["find", "status", "group"]) getElement(id).addEventListener(id === "find" ? "input" : "change", createRowCountHandler(() => PAGE_SIZE));
  getElement("more").addEventListener("click", createRowCountHandler(() => state.shown + 5 * PAGE_SIZE));
  addEventListener("beforeprint", createRowCountHandler(() => Infinity));
  renderTable();
}
initializePage();
