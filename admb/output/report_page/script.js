"use strict";
// Draws the report from its findings. All of the model's text goes in as text nodes, never as markup.
const found = JSON.parse(document.getElementById("findings").textContent);
const colours = ["#1f66a8", "#d9730d", "#1a7a45", "#a23b8f", "#6b5b45", "#0e8f9e", "#c23030", "#8a8f14"];
const signs = { good: "✓", doubtful: "!", bad: "✗" };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child !== null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);
const cards = (...children) => html("div", { class: "cards" }, ...children);
const card = (title, ...children) => html("div", {}, html("h3", {}, title), ...children);
const mark = (level, text) => html("span", { class: `mark ${level}` }, text);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function figure(x, digits = 5) {
  if (x === null || !Number.isFinite(x)) return "–";
  const size = Math.abs(x);
  return size !== 0 && (size < 1e-3 || size >= 1e7 * 10 ** Math.max(0, digits - 5))
    ? x.toExponential(Math.min(digits, 4) - 1)
    : String(Number(x.toPrecision(digits)));
}

function section(id, title, ...children) {
  document.querySelector("nav").append(html("a", { href: `#${id}` }, title));
  document.querySelector("main").append(html("section", { id }, html("h2", {}, title), ...children));
}

// Shows a page of rows at a time, so that thousands of them cost nothing. `draw` gets the page and a way to sort.
function pager(rows, perPage, draw) {
  const state = { filter: "", page: 0, rows: [...rows] };
  const body = html("div", { class: "scroll" });
  const count = html("span", { class: "note" });
  const turn = (by) => () => ((state.page += by), show());
  const previous = html("button", { onclick: turn(-1) }, "Previous");
  const next = html("button", { onclick: turn(1) }, "Next");
  function sort(compare) {
    state.rows.sort(compare);
    state.page = 0;
    show();
  }
  function show() {
    const chosen = state.rows.filter((row) => String(row.name).toLowerCase().includes(state.filter));
    const first = state.page * perPage;
    const last = Math.min(chosen.length, first + perPage);
    count.textContent = chosen.length ? `${first + 1} to ${last} of ${chosen.length}` : "No match";
    previous.disabled = first === 0;
    next.disabled = last === chosen.length;
    body.replaceChildren(draw(chosen.slice(first, last), sort));
  }
  function search(event) {
    Object.assign(state, { filter: event.target.value.toLowerCase(), page: 0 });
    show();
  }
  show();
  const input = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: search });
  return html("div", {}, rows.length > perPage && html("div", { class: "controls" }, input, previous, next, count), body);
}

// A column has a title, a key to sort by, and perhaps a way to show a row.
const text = (title, key) => ({ title, key: (row) => row[key], show: (row) => row[key], isText: true });
const number = (title, key, digits) => ({ title, key: (row) => row[key], show: (row) => figure(row[key], digits) });
const whole = (title, key) => ({ ...number(title, key), show: (row) => (row[key] === null ? "–" : row[key].toFixed(0)) });

function table(rows, columns, perPage = 20) {
  const sorted = { column: null, way: 1 };
  const collator = new Intl.Collator(undefined, { numeric: true });
  function order(column) {
    Object.assign(sorted, { column, way: sorted.column === column ? -sorted.way : 1 });
    return (a, b) => {
      const [x, y] = [column.key(a), column.key(b)];
      if (x === null || y === null) return (x === null) - (y === null);
      return sorted.way * (column.isText ? collator.compare(x, y) : x - y);
    };
  }
  return pager(rows, perPage, (page, sort) => {
    const kind = (column) => ({ class: column.isText ? "text" : "" });
    const arrow = (column) => (sorted.column !== column ? "" : sorted.way > 0 ? " ▲" : " ▼");
    const heading = (column) =>
      html("th", kind(column), html("button", { onclick: () => sort(order(column)) }, column.title + arrow(column)));
    const line = (row) => html("tr", {}, columns.map((column) => html("td", kind(column), column.show(row))));
    return html("table", {}, html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, page.map(line)));
  });
}

function ticks(low, high, least = 0) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = Math.max(least, unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= 6));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

// Lines through {x, y} arrays. With `isLog`, y is drawn by its logarithm. A line with `low` and `high` gets a band, and one
// with `dots`, which gives the radius and the colour of point i, is drawn as those.
function chart(lines, { xTitle, isLog = false, height = 200 }) {
  const [width, left, right, top, bottom] = [500, 58, 14, 8, 32];
  const pointsOf = (line, ys = []) =>
    ys.map((y, i) => [line.x[i], isLog ? Math.log10(y) : y, i]).filter((point) => point.every(Number.isFinite));
  const paths = lines.map((line) => pointsOf(line, line.y));
  const bands = lines.map((line) => [...pointsOf(line, line.low), ...pointsOf(line, line.high).reverse()]);
  const all = [...paths, ...bands].flat();
  if (!all.length) return note("Nothing to draw.");
  const [[x0, x1], [y0, y1]] = [0, 1].map((axis) => {
    const [low, high] = all.reduce(([a, b], p) => [Math.min(a, p[axis]), Math.max(b, p[axis])], [Infinity, -Infinity]);
    const margin = lines.some((line) => line.dots) ? 0.03 * (1 + axis) * (high - low) : 0;
    const room = high - low > 1e-12 * Math.abs(high) ? margin : 1 + Math.abs(high) / 10;
    return [low - room, high + room];
  });
  const px = (x) => (left + ((x - x0) / (x1 - x0)) * (width - left - right)).toFixed(1);
  const py = (y) => (height - bottom - ((y - y0) / (y1 - y0)) * (height - top - bottom)).toFixed(1);
  const rule = (xa, xb, ya, yb) => svg("line", { x1: px(xa), x2: px(xb), y1: py(ya), y2: py(yb), stroke: "#e6eaee" });
  const label = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const colourOf = (i) => lines[i].colour ?? colours[i % colours.length];
  const outline = (points) => points.map(([x, y]) => `${px(x)},${py(y)}`).join(" ");
  const dot = ([x, y], [r, fill]) => svg("circle", { cx: px(x), cy: py(y), r: r.toFixed(1), fill, opacity: 0.75 });
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": xTitle },
    ticks(y0, y1, isLog ? 1 : 0).map((y) =>
      [rule(x0, x1, y, y), label(left - 5, +py(y) + 4, "end", isLog ? `1e${y}` : figure(y, 6).replace(/\.?0+e/, "e"))]),
    ticks(x0, x1).map((x) => [rule(x, x, y0, y1), label(px(x), height - 18, "middle", figure(x, 6).replace(/\.?0+e/, "e"))]),
    label((left + width) / 2, height - 3, "middle", xTitle),
    bands.map((band, i) => band.length > 0 && svg("polygon", { points: outline(band), fill: colourOf(i), opacity: 0.15 })),
    paths.map((path, i) => Boolean(lines[i].endsInDot) && path.length > 0 && dot(path.at(-1), [3.5, colourOf(i)])),
    paths.map((path, i) => lines[i].dots ? path.map((point) => dot(point, lines[i].dots(point[2]))) : svg("polyline", {
      points: outline(path),
      fill: "none",
      stroke: colourOf(i),
      "stroke-width": lines[i].width ?? 1.8,
      "stroke-dasharray": lines[i].isDashed ? "4 3" : "none",
    })));
}

function showVerdict() {
  const { level, summary, checks } = found.verdict;
  document.title = `${found.model}: ${summary}`;
  const facts = found.objective === null ? [] : [`objective ${figure(found.objective, 10)}`, `${found.parameters.length} parameters`];
  document.querySelector("header").append(
    html("h1", {}, found.model),
    note([...facts, found.arguments.join(" "), `admb-cl ${found.version}`].filter(Boolean).join(" · ")));
  document.querySelector("nav").append(html("a", { href: "#verdict" }, "Verdict"));
  document.querySelector("main").append(html("section", { id: "verdict", class: level },
    html("h2", {}, summary),
    html("div", { class: "checks" },
      checks.map((check) => [mark(check.level, `${signs[check.level]} ${check.subject}`), html("span", {}, capital(check.text))])),
    found.warnings.length > 0 && html("details", level === "bad" ? { open: "" } : {},
      html("summary", {}, `Warnings: ${found.warnings.length}`), found.warnings.map((words) => html("pre", {}, words)))));
}

function showRoles() {
  if (found.roles.length === 0) return;
  const meanings = { fix: "Fixed", free: "Freed", tie: "Tied to one value", random: "Random", sdreport: "Given standard errors" };
  const wording = (each) => (each.value === null ? each.selector : `${each.selector} = ${each.value}`);
  const rows = found.roles.map((row) => ({ role: meanings[row.role], name: row.elements.map(wording).join(", ") }));
  section("roles", "Roles", note("These were given by flags, in place of the template's."),
    table(rows, [text("Role", "role"), text("Elements", "name")]));
}

function showCorrected() {
  if (found.corrected.length === 0) return;
  section("corrected", "Bias correction", note("Each value at the mode of the random effects, and its expectation over them."),
    table(found.corrected, [text("Name", "name"), number("Estimate", "estimate"), number("Corrected", "corrected")], 10));
}

// The estimate and its interval, on a track from one bound to the other.
function betweenBounds(row) {
  if (!(row.upper_bound > row.lower_bound)) return "";
  const at = (x) => 4 + 122 * Math.min(1, Math.max(0, (x - row.lower_bound) / (row.upper_bound - row.lower_bound)));
  const colour = row.near_bound ? "var(--bad)" : "var(--accent)";
  return svg("svg", { width: 130, height: 14, style: "margin-left: auto" },
    svg("path", { d: "M4 2v10m0-5h122m0-5v10", stroke: "#aab3bc", fill: "none" }),
    row.se !== null && svg("path", { d: `M${at(row.lower95)} 7H${at(row.upper95)}`, stroke: colour, "stroke-width": 5, opacity: 0.4 }),
    svg("circle", { cx: at(row.value), cy: 7, r: 3, fill: colour }));
}

function showEstimates() {
  if (!found.parameters.length) return;
  const shared = [text("Name", "name"), number("Estimate", "value"), number("Std. error", "se", 3),
    number("2.5%", "lower95", 4), number("97.5%", "upper95", 4)];
  const isBounded = (row) => row.upper_bound > row.lower_bound;
  const gap = (row) => Math.min(row.value - row.lower_bound, row.upper_bound - row.value) / (row.upper_bound - row.lower_bound);
  const bounds = (row) => (row.lower_bound === null ? "" : `${figure(row.lower_bound)} to ${figure(row.upper_bound)}`);
  section("estimates", "Estimates",
    note("Intervals are 1.96 standard errors each way. Click a heading to sort."),
    table(found.parameters, [...shared,
      { title: "Bounds", key: (row) => row.lower_bound, show: (row) => (row.near_bound ? mark("bad", `! ${bounds(row)}`) : bounds(row)) },
      { title: "Within them", key: (row) => (isBounded(row) ? gap(row) : null), show: betweenBounds },
      { ...number("Gradient", "gradient", 2), key: (row) => (row.gradient === null ? null : -Math.abs(row.gradient)) },
      whole("Phase", "phase")]),
    found.derived.length > 0 && card("Derived quantities", table(found.derived, shared, 10)));
}

// Where parameters outnumber the pixels, a pixel shows the strongest correlation that it covers.
function heatMap(letters) {
  const n = found.parameters.length;
  const side = Math.min(n, 480);
  const cells = new Float32Array(side * side);
  const pairs = new Int32Array(2 * side * side).fill(-1);
  const cellOf = Int32Array.from({ length: n }, (_, i) => Math.floor((i * side) / n));
  function keep(cell, r, i, j) {
    if (pairs[2 * cell] >= 0 && Math.abs(r) <= Math.abs(cells[cell])) return;
    cells[cell] = r;
    pairs[2 * cell] = i;
    pairs[2 * cell + 1] = j;
  }
  for (let i = 0, next = 0; i < n; ++i) {
    if (side === n) keep(i * side + i, 1, i, i);
    for (let j = 0; j < i; ++j) {
      const code = letters.charCodeAt(next++);
      const r = (code >= 97 ? 97 - code : code - 65) / 25;
      keep(cellOf[i] * side + cellOf[j], r, i, j);
      keep(cellOf[j] * side + cellOf[i], r, j, i);
    }
  }
  const image = new ImageData(side, side);
  cells.forEach((r, cell) => {
    const full = r < 0 ? [200, 80, 10] : [20, 85, 160];
    image.data.set([...full.map((part) => 255 + Math.abs(r) * (part - 255)), 255], 4 * cell);
  });
  const caption = note("Blue is positive and orange negative, in the order declared. Point at a cell for its names.");
  function point(event) {
    const at = (offset, size) => Math.min(side - 1, Math.max(0, Math.floor((offset / size) * side)));
    const cell = at(event.offsetY, canvas.clientHeight) * side + at(event.offsetX, canvas.clientWidth);
    const [a, b] = [0, 1].map((k) => found.parameters[pairs[2 * cell + k]]);
    if (a) caption.textContent = `${a.name} and ${b.name}: about ${cells[cell].toFixed(2)}`;
  }
  const canvas = html("canvas", { width: side, height: side, role: "img", "aria-label": "Correlations", onmousemove: point });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return card("All parameters", canvas, caption);
}

function showCorrelations() {
  if (!found.correlations?.strongest.length) return;
  const { letters, strongest } = found.correlations;
  const show = (row) => (Math.abs(row.r) > 0.95 ? mark("doubtful", row.r.toFixed(3)) : row.r.toFixed(3));
  section("correlations", "Correlations", cards(
    letters ? heatMap(letters) : note("There are too many parameters for a picture of them all."),
    card("The strongest", table(strongest.map((row) => ({ ...row, name: `${row.a} ${row.b}` })),
      [text("Parameter", "a"), text("With", "b"), { ...number("Correlation", "r"), show }], 15))));
}

function showPath() {
  if (!found.phases.some((phase) => phase.path.objective.length)) return;
  const least = Math.min(...found.phases.flatMap((phase) => phase.path.objective));
  function lines(y) {
    let before = 0;
    return found.phases.map((phase) => {
      const x = phase.path.evaluations.map((count) => before + count);
      before += phase.evaluations;
      return { x, y: y(phase.path) };
    });
  }
  const options = { xTitle: "Evaluations", isLog: true };
  const swatch = (row) => html("span", { style: `color: ${colours[found.phases.indexOf(row) % colours.length]}` }, `■ ${row.phase}`);
  section("path", "The minimiser's path",
    cards(card("Objective, above the least", chart(lines((path) => path.objective.map((f) => f - least)), options)),
      card("Largest gradient component", chart(lines((path) => path.max_gradient), options))),
    table(found.phases, [{ ...whole("Phase", "phase"), show: swatch }, whole("Parameters", "parameters"),
      whole("Evaluations", "evaluations"), number("Objective", "objective", 10), number("Gradient", "max_gradient", 2),
      number("Limit", "gradient_limit", 2),
      { title: "Converged", key: (row) => +row.converged, show: (row) => (row.converged ? "yes" : mark("bad", "no")) }]));
}

function showTime() {
  const { stages, replay, kernels } = found.time;
  const total = stages.reduce((sum, stage) => sum + stage.seconds, 0);
  const bar = (row) => svg("svg", { width: 300, height: 12 },
    svg("rect", { width: Math.max(1, (300 * row.seconds) / total), height: 12, fill: "var(--accent)" }));
  section("time", "Where the time went",
    table(stages, [text("Stage", "stage"), number("Seconds", "seconds", 3),
      { title: `Share of ${figure(total, 3)} s`, key: (row) => row.seconds, show: bar, isText: true }]),
    html("pre", {}, replay), kernels !== null && html("pre", {}, kernels));
}

function profileCard(profile) {
  const shown = profile.value.map((_, i) => i).filter((i) => profile.rise[i] < 7);
  const x = shown.map((i) => profile.value[i]);
  const normal = x.map((value) => ((value - profile.estimate) / profile.se) ** 2 / 2).map((rise) => (rise < 7 ? rise : NaN));
  const range = (key) => (row) => row[key].map((limit) => figure(limit)).join(" to ");
  const limits = (title, key) => ({ title, key: (row) => row[key][0], show: range(key) });
  return card(profile.name,
    chart([{ x, y: shown.map((i) => profile.rise[i]) }, { x, y: normal, isDashed: true, width: 1.2 },
      { x: [x[0], x.at(-1)], y: [1.9207, 1.9207], colour: "#5d6975", width: 0.8 }], { xTitle: profile.name }),
    table(profile.limits, [number("Level", "level"), limits("Minimum width", "minimum_width"), limits("Likelihood ratio", "likelihood_ratio")]),
    profile.ends.includes("open") && html("p", {}, mark("doubtful", "! "), "It does not fall off, so the minimum width means little."));
}

function showProfiles() {
  if (!found.profiles.length) return;
  section("profiles", "Profiles",
    note("The objective above its least. The normal approximation is dashed, and the level line marks the 95% likelihood-ratio limits."),
    pager(found.profiles, 6, (page) => cards(page.map(profileCard))));
}

function showSampling() {
  if (!found.sampling) return;
  const { method, chains, draws_per_chain: draws, pooled_chains: pooled, quantities } = found.sampling;
  function trace(row) {
    const points = row.trace.length / pooled;
    const x = Array.from({ length: points }, (_, i) => 1 + Math.floor((i * draws) / points));
    const lines = Array.from({ length: pooled }, (_, c) => ({ x, y: row.trace.slice(c * points, (c + 1) * points), width: 0.7 }));
    return card(`${row.name} · R-hat ${figure(row.rhat, 4)} · bulk ESS ${figure(row.ess_bulk, 3)}`, chart(lines, { xTitle: "Draw", height: 150 }));
  }
  const flagged = (column, isPoor) => ({ ...column,
    show: (row) => (column.key(row) !== null && isPoor(column.key(row)) ? mark("doubtful", `! ${column.show(row)}`) : column.show(row)) });
  const isFew = (size) => size < 100 * pooled;
  const rhat = { ...number("R-hat", "rhat"), show: (row) => row.rhat?.toFixed(3) ?? "–" };
  section("sampling", "Sampling",
    note(`By ${method}, with ${draws} draws of each chain kept after warm-up.`),
    table(chains.map((chain, i) => ({ name: i + 1, ...chain })), [whole("Chain", "name"), whole("Iterations", "iterations"),
      whole("Warm-up", "warmup"), number("Acceptance", "acceptance", 2), number("Step", "step", 3),
      flagged(whole("Divergences", "divergences"), (count) => count > 0), whole("At the depth limit", "at_max_treedepth"),
      flagged(number("E-BFMI", "ebfmi", 2), (fraction) => fraction < 0.3)]),
    card("The posterior", table(quantities, [text("Name", "name"), number("Mean", "mean"), number("SD", "sd", 3),
      number("2.5%", "q2.5", 4), number("Median", "median"), number("97.5%", "q97.5", 4), flagged(rhat, (x) => x > 1.01),
      flagged(whole("Bulk ESS", "ess_bulk"), isFew), flagged(whole("Tail ESS", "ess_tail"), isFew)], 15)),
    card("Traces, the slowest to mix first",
      pager(quantities.filter((row) => row.trace.length).sort((a, b) => a.ess_bulk - b.ess_bulk), 6, (page) => cards(page.map(trace)))));
}

function showReplicates() {
  if (!found.replicates) return;
  const rows = found.replicates.rows.map((row) => ({ ...row, name: `${row.replicate} ${row.status} ${row.optimum}` }));
  section("replicates", "Replicates", note("Number 0 is this fit."),
    table(rows, [whole("Replicate", "replicate"), whole("Seed", "seed"), text("Status", "status"), number("Objective", "objective", 10),
      number("Gradient", "max_gradient", 2), text("Optimum", "optimum"), text("Message", "message")]));
}

function showStarts() {
  if (found.starts.length === 0) return;
  const rows = found.starts.map((row) => ({ ...row, name: `${row.start} ${row.minimiser} ${row.status}` }));
  section("starts", "Starts", note("This fit repeats the lowest of them."),
    table(rows, [whole("Start", "start"), text("Minimiser", "minimiser"), number("Jitter", "jitter", 2), text("Status", "status"),
      number("Objective", "objective", 10), number("Gradient", "max_gradient", 2), text("Message", "message")]));
}
