// The sections for time series, profiles by component, scenarios, peels, residuals and simulations.
const review = found.review;

const legend = (names) =>
  html("p", { class: "legend" }, names.map((name, i) => html("span", {}, html("i", { style: `background: ${colours[i % colours.length]}` }), name)));

// Groups elements such as SSB[1990] into series along one of their indices. A matrix gives one for each of its columns.
function seriesOf(quantities, yearIndex = 0) {
  const all = new Map();
  for (const row of quantities) {
    const [, object, inside] = row.name.match(/^([^[]*)\[?([^\]]*)/);
    const indices = inside ? inside.split(",") : [];
    if (indices.length <= yearIndex) continue;
    const name = indices.length === 1 ? object : `${object}[${indices.map((index, i) => (i === yearIndex ? "" : index)).join(",")}]`;
    if (!all.has(name)) all.set(name, { name, x: [], y: [], low: [], high: [] });
    const series = all.get(name);
    [+indices[yearIndex], row.value, row.lower95, row.upper95].forEach((value, i) => series[["x", "y", "low", "high"][i]].push(value));
  }
  return all;
}

const pagedCards = (rows, draw) => pager(rows, 6, (page) => cards(page.map(draw)));

function showSeries() {
  const named = new Map([...found.derived, ...found.effects, ...review.tracked].map((row) => [row.name, row]));
  const series = [...seriesOf(named.values()).values()].filter((each) => each.x.length > 1);
  if (series.length === 0) return;
  section("series", "Series", note("Reported arrays, random effects and tracked arrays over their own indices, with 95% intervals where they have standard errors."),
    pagedCards(series, (each) => card(each.name, chart([each], { xTitle: "Index" }))));
}

function gridProfileCard(profile) {
  const mostParts = colours.length - 1;
  const x = profile.points.map((point) => point.value);
  function rise(values) {
    const least = Math.min(...values.filter(Number.isFinite));
    return values.map((value) => (Number.isFinite(value) ? value - least : null));
  }
  const total = rise(profile.points.map((point) => point.objective));
  // A tracked value that is reported, or that changes far more than the total, is no part of the objective.
  const reported = new Set([...found.parameters, ...found.derived].map((row) => row.name));
  const isPart = (part) => !reported.has(part.name) && Math.max(...part.y) < 50 * Math.max(1, ...total);
  const names = [...new Set(profile.points.flatMap((point) => Object.keys(point.parts)))];
  const parts = names.map((name) => ({ name, x, y: rise(profile.points.map((point) => point.parts[name])) }))
    .filter((part) => isPart(part) && Math.max(...part.y) > 1e-6).sort((a, b) => Math.max(...b.y) - Math.max(...a.y));
  const lines = [{ name: "total", x, y: total, width: 3 }, ...parts.slice(0, mostParts)];
  const limit = { x: [x[0], x.at(-1)], y: [1.92, 1.92], colour: "#5d6975", width: 1, isDashed: true };
  return card(`${profile.name} · estimate ${figure(profile.estimate)}`, chart([...lines, limit], { xTitle: profile.name, height: 260 }),
    legend(lines.map((line) => line.name)), parts.length > mostParts && note(`${parts.length - mostParts} parts that change less are in the CSV file.`));
}

function showGridProfiles() {
  if (review.profiles.length === 0) return;
  section("components", "Profiles by component", note("Each part is drawn as its rise above its own least value. The total crosses the dashed line at the 95% limits."),
    pagedCards(review.profiles, gridProfileCard));
}

function runTable(runs) {
  const status = { ...text("Status", "status"), show: (row) => (row.status === "converged" ? row.status : mark("doubtful", `! ${row.status}`)) };
  return table(runs, [text("Run", "name"), { ...text("Flags", "flags"), show: (row) => [row.flags, row.message].filter(Boolean).join(" · ") }, status,
    whole("Parameters", "parameters"), number("Objective", "objective", 10), number("Gradient", "max_gradient", 2)]);
}

// The base fit's series with its interval, and that of each other run over it. `last(i)` is where run i's ends.
function overlay(runs, byRun, name, last = () => Infinity) {
  const lines = byRun.map((series, i) => {
    const { x, y, low, high } = series.get(name) ?? { x: [], y: [] };
    const count = x.filter((year) => year <= last(i)).length;
    return i === 0 ? { x, y, low, high, width: 2.5 } : { x: x.slice(0, count), y: y.slice(0, count), width: 1.4, endsInDot: last(i) < Infinity };
  });
  return [chart(lines, { xTitle: "Index" }), legend(runs.map((run) => run.name))];
}

function showScenarios() {
  const runs = review.scenarios;
  if (runs.length === 0) return;
  const mostColumns = 8;
  const scalars = runs[0].tracked.map((row) => row.name).filter((name) => !name.includes("[")).slice(0, mostColumns);
  const columns = scalars.map((name) => {
    const key = (run) => run.tracked.find((row) => row.name === name)?.value ?? null;
    return { title: name, key, show: (run) => figure(key(run)) };
  });
  const byRun = runs.map((run) => seriesOf(run.tracked));
  const series = [...byRun[0].values()].filter((each) => each.x.length > 1);
  section("scenarios", "Scenarios", runTable(runs), columns.length > 0 && card("Tracked values", table(runs, [text("Run", "name"), ...columns])),
    series.length > 0 && pagedCards(series, ({ name }) => card(name, overlay(runs, byRun, name))));
}

function showRetrospective() {
  if (!review.retrospective) return;
  const { runs, series } = review.retrospective;
  function draw({ name, rho, peels, years, year_index: yearIndex }) {
    const byRun = runs.map((run) => seriesOf(run.tracked, yearIndex - 1));
    return card(`${name} · Mohn's rho ${figure(rho, 3)}`, overlay(runs, byRun, name, (i) => years[peels.indexOf(i)] ?? -Infinity));
  }
  section("retrospective", "Retrospective", series.length > 0 && pagedCards(series, draw), runTable(runs));
}

// Formula 26.2.23 of Abramowitz and Stegun, which is good enough to draw with.
function normalQuantile(p) {
  const t = Math.sqrt(-2 * Math.log(Math.min(p, 1 - p)));
  return Math.sign(p - 0.5) * (t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))));
}

function residualCards(line) {
  const sorted = line.residual.filter(Number.isFinite).sort((a, b) => a - b);
  const expected = sorted.map((_, i) => normalQuantile((i + 0.5) / sorted.length));
  const ends = [expected[0], expected.at(-1)];
  const quantiles = chart([{ x: ends, y: ends, colour: "#5d6975", width: 1, isDashed: true }, { x: expected, y: sorted, dots: () => [2, colours[0]] }],
    { xTitle: "Standard normal quantile" });
  const isGrid = new Set(line.call).size > 1 && new Set(line.index).size > 1 && new Set(line.call).size < line.call.length;
  const colourOf = (i) => colours[line.residual[i] < 0 ? 1 : 0];
  const along = new Set(line.call).size > 1 ? line.residual.map((_, i) => i + 1) : line.index;
  const pattern = isGrid
    ? chart([{ x: line.call, y: line.index, dots: (i) => [3.2 * Math.sqrt(Math.min(Math.abs(line.residual[i]), 6)), colourOf(i)] }], { xTitle: "Call (across) and index (up)" })
    : chart([{ x: along, y: line.residual, dots: (i) => [2.5, colourOf(i)] }], { xTitle: "Observation" });
  return cards(card(`Line ${line.line} · ${line.data} ${line.density} · mean ${figure(line.mean, 2)}, SD ${figure(line.sd, 3)}`, quantiles),
    card(isGrid ? "Area shows size; orange is below the expected" : "In order", pattern));
}

function uncovered(lines) {
  const rows = lines.filter((line) => line.not_covered).map((line) => ({ ...line, name: String(line.line) }));
  return rows.length > 0 && card("Lines that are not covered", table(rows, [text("Line", "name"), text("Why", "not_covered")], 10));
}

function showResiduals() {
  if (!review.residuals) return;
  const covered = review.residuals.filter((line) => line.residual.length > 0).map((line) => ({ ...line, name: `${line.line} ${line.density}` }));
  section("residuals", "Residuals", note("Quantile residuals, by line of the template. If the model is true they are independent and standard normal."),
    covered.length > 0 && pager(covered, 5, (page) => html("div", {}, page.map(residualCards))), uncovered(review.residuals));
}

function showSimulation() {
  if (!review.simulation) return;
  const { runs, failed, not_converged: unconverged, lines, quantities } = review.simulation;
  // A bias of three standard errors of the mean is unlikely to be chance.
  const bias = { ...number("Bias", "bias", 3),
    show: (row) => (Math.abs(row.bias) > (3 * (row.sd ?? Infinity)) / Math.sqrt(row.runs) ? mark("doubtful", `! ${figure(row.bias, 3)}`) : figure(row.bias, 3)) };
  section("simulation", "Self-test", note(`${runs - failed - unconverged} of ${runs} fits to simulated data converged.`),
    table(quantities, [text("Name", "name"), number("Truth", "truth"), bias, number("SD of the error", "sd", 3),
      number("Mean std. error", "mean_se", 3), number("95% coverage", "coverage", 3)], 15), uncovered(lines));
}
