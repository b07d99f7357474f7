
// The list of runs, or of pairs side by side, and its filters.

const PAGE = 20;
const FILTERS = ["model", "tool", "against", "category", "outcome", "prompt", "score", "verdict", "q", "metric", "sort", "open", "page"];
const form = byId("filters");
/** With a single tool, it is models that stand side by side. */
const rivals = data.tools.length > 1 ? "tool" : "model";
const shared = rivals === "tool" ? "model" : "tool";
const preferenceIndex = () => Math.max(0, data.preferences.indexOf(view.metric));

/** `view.score` is one value, or "low_below". */
function hasScore(run) {
  const score = run.scores[metricIndex()];
  const [low, below] = view.score.split("_").map((text) => (text === "inf" ? Infinity : Number(text)));
  return score != null && (below === undefined ? score === low : score >= low && score < below);
}

function hasVerdict([run, other]) {
  const outcome = other && preferred(run, other, preferenceIndex())?.outcome;
  return view.verdict === "open" ? ["missing", "invalid"].includes(outcome) : outcome === view.verdict;
}

function matches(runs) {
  const { prompt } = runs[0];
  const outcomes = OUTCOME_GROUPS.get(view.outcome)?.[1] ?? [view.outcome];
  return (!view.category || prompt.category === view.category)
    && (!view.prompt || prompt.id === view.prompt)
    && (!view.outcome || runs.some((run) => outcomes.includes(run.outcome)))
    && (!view.score || hasScore(runs[0]))
    && (!view.verdict || hasVerdict(runs))
    && (!view.q || runs.some((run) => haystack(run).includes(view.q.toLowerCase())));
}

/** Each entry is one run, or two runs of one prompt and repeat. */
function entries() {
  const chosen = cells.filter((cell) => ["model", "tool"].every((key) => !view[key] || cell[key].id === view[key]));
  if (!view.against) return chosen.flatMap((cell) => cell.runs.map((run) => [run])).filter(matches);
  const pairs = chosen.flatMap((cell) => {
    const other = cells.find((other) => other !== cell && other[shared] === cell[shared] && other[rivals].id === view.against);
    return other ? cell.runs.map((run) => [run, other.runs[run.slot]]) : [];
  });
  const distance = (runs) => {
    const [a, b] = runs.map((run) => run.scores[metricIndex()]);
    if (data.metrics.length === 0) return Number(preferred(...runs, preferenceIndex())?.decided ?? 0);
    return a == null || b == null ? null : Math.abs(a - b);
  };
  return sortedBy(pairs.filter(matches), distance, true);
}

function columns() {
  const metric = data.metrics[metricIndex()];
  const column = (key, title, value, show = value, kind = "") => ({ key, title, value, show, kind });
  const result = (side, key, title) => column(key, title, (runs) => runs[side].scores[metricIndex()],
    (runs) => [outcomeTag(runs[side]), metric && el("strong", { class: "score" }, scoreText(runs[side].scores[metricIndex()]))]);
  const recorded = (field) => cells.some((cell) => cell.runs.some((run) => run[field] != null));
  const rivalName = (wanted) => data[`${rivals}s`].find(({ id }) => id === wanted)?.name;
  const common = [
    column("prompt", "Prompt", ([run]) => run.prompt.id),
    data.repeats > 1 && column("repeat", "Repeat", ([run]) => run.repeat, undefined, "number"),
    data.categories.length > 0 && column("category", "Category", ([run]) => run.prompt.category, undefined, "minor"),
    column("model", "Model", ([run]) => run.cell.model.name, undefined, view.model && "minor"),
    column("tool", "Tool", ([run]) => run.cell.tool.name),
  ];
  const rest = view.against ? [
    result(0, "score", rivalName(view[rivals]) ?? `This ${rivals}`),
    result(1, "other", rivalName(view.against) ?? view.against),
    data.pairs.length > 0 && column("preferred", `Preferred on ${data.preferences[preferenceIndex()]}`,
      (runs) => preferred(...runs, preferenceIndex())?.text),
  ] : [
    column("outcome", "Outcome", ([run]) => run.outcome, ([run]) => outcomeTag(run)),
    metric && column("score", metric.name, ([run]) => run.scores[metricIndex()], ([run]) => scoreText(run.scores[metricIndex()]), "number"),
    recorded("latency") && column("latency", "Latency", ([run]) => run.latency, ([run]) => durationText(run.latency), "number minor"),
    recorded("tokens") && column("tokens", "Tokens", ([run]) => run.tokens, ([run]) => tokenText(run), "number minor"),
  ];
  // A side that is named in a header needs no column of its own.
  return [...common, ...rest].filter((each) => each && !(view.against && view[rivals] && each.key === rivals));
}

function detail(runs) {
  const [run, other] = runs;
  const beside = cells.filter((cell) => cell !== run.cell && cell[shared] === run.cell[shared]);
  const to = (cell) => hashOf({ model: run.cell.model.id, tool: run.cell.tool.id, against: cell[rivals].id, prompt: run.prompt.id, metric: view.metric });
  return el("div", { class: "opened" },
    promptPart(run),
    el("div", { class: "cards" }, runs.map(runCard)),
    other ? verdictCard(run, other) : beside.length > 0 && el("p", { class: "note screen" }, "Side by side with ",
      beside.map((cell, index) => [index > 0 && ", ", el("a", { href: to(cell) }, cell[rivals].name)])));
}

function entryRows(runs, shown, isOpen, keyOf) {
  const [{ prompt, promptIndex }] = runs;
  const holder = el("td", { colspan: shown.length });
  const below = el("tr", { class: "detail" }, holder);
  const button = el("button", { type: "button", class: "opener" }, prompt.id);
  const show = (open) => {
    button.setAttribute("aria-expanded", open);
    below.hidden = !open;
    if (open && !holder.firstChild) holder.append(detail(runs));
  };
  const click = () => {
    const open = below.hidden;
    show(open);
    const buttons = [...byId("list").querySelectorAll(".opener[aria-expanded=true]")];
    update({ open: buttons.map((each) => each.dataset.key).join(" ") || (view.prompt && "none") });
  };
  button.dataset.key = keyOf(runs);
  show(isOpen);
  const gist = el("span", { class: "gist" }, data.texts.prompts[promptIndex]?.slice(0, 120));
  const others = shown.slice(1).map((column) => el("td", { class: column.kind }, column.show(runs) ?? "–"));
  return [el("tr", { class: "entry", click }, el("td", {}, button, gist), others), below];
}

function drawList() {
  const shown = columns();
  const by = shown.find(({ key }) => sortState(view.sort, key) !== "none");
  const all = by ? sortedBy(entries(), by.value, view.sort.startsWith("-")) : entries();
  const page = all.slice(...paginate(byId("pager"), all.length, PAGE, "page", drawList));
  const keyOf = ([run]) => `${run.cell.index}.${run.slot}`;
  // A square of the grid leads straight to its answers.
  const isOpen = (runs) => (view.open ? view.open.split(" ").includes(keyOf(runs)) : Boolean(view.prompt && view.tool));
  const header = ({ key, title, kind }, index) => {
    const click = () => {
      change({ sort: nextSort(view.sort, key) });
      byId("list").querySelectorAll("th button")[index].focus();
    };
    return el("th", { scope: "col", class: kind, "aria-sort": sortState(view.sort, key) }, el("button", { type: "button", click }, title));
  };
  byId("list").replaceChildren(all.length === 0 ? "" : el("table", { "aria-labelledby": "runs-title" },
    el("thead", {}, el("tr", {}, shown.map(header))),
    el("tbody", {}, page.map((runs) => entryRows(runs, shown, isOpen(runs), keyOf)))));
  byId("count").textContent = [
    counted(all.length, view.against ? "pair" : "run"),
    data.partial && " of those in this page, which holds a part of the plan",
    view.against && !by && all.length > 1 && ", largest disagreements first",
    view.against && view.against === view[rivals] && `: choose another ${rivals} to stand beside this one`,
  ].filter(Boolean).join("");

  const chip = (label, changes) => el("button", { type: "button", click() {
    change(changes);
    byId("runs-title").focus();
  } }, label);
  byId("chips").replaceChildren(
    view.prompt ? chip(`Prompt ${view.prompt}: show all`, { prompt: "" }) : "",
    view.score ? chip(`Score ${view.score.replace("_inf", " or more").replace("_", " to under ")}: show all`, { score: "" }) : "",
    view.verdict ? chip(`Verdict ${view.verdict}: show all`, { verdict: "" }) : "",
    FILTERS.some((key) => view[key]) ? chip("Clear filters", Object.fromEntries(FILTERS.map((key) => [key, ""]))) : "");
}

function drawFilters() {
  const named = (list) => list.map(({ id, name }) => [id, name]);
  const plain = (list) => [...new Set(list)].map((name) => [name, name]);
  const choices = {
    model: [["", "All"], ...named(data.models)],
    tool: [["", "All"], ...named(data.tools)],
    against: [["", "None"], ...named(data[`${rivals}s`])],
    category: [["", "All"], ...plain(data.categories)],
    outcome: [["", "All"], ...[...OUTCOME_GROUPS].map(([id, [name]]) => [id, name]), ...plain(data.outcomes)],
    metric: plain([...data.metrics.map(({ name }) => name), ...data.preferences]),
  };
  for (const [key, options] of Object.entries(choices)) {
    const select = form.elements[key];
    // A URL from another build may name what this one lacks. The filter then shows it, and matches nothing.
    if (view[key] && !options.some(([id]) => id === view[key])) options.push([view[key], `${view[key]} (not here)`]);
    select.replaceChildren(...options.map(([value, name]) => el("option", { value, selected: value === view[key] }, name)));
    select.parentNode.hidden = options.length < (key === "against" ? 3 : 2);
  }
  if (form.elements.q.value !== (view.q ?? "")) form.elements.q.value = view.q ?? "";
}

let gridDrawnFor;

function draw() {
  if (gridDrawnFor !== `${metricIndex()} ${view.grid}`) drawGrid();
  gridDrawnFor = `${metricIndex()} ${view.grid}`;
  drawFilters();
  drawList();
}

function change(changes) {
  update({ page: "", open: "", ...changes });
  draw();
}

function reveal(section) {
  const heading = section.querySelector("h2") ?? section;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  section.scrollIntoView();
}

function load() {
  view = readView();
  sheetSorters.forEach((apply) => apply());
  draw();
  // A shared URL opens at its runs. On the way back through the history, the browser knows the place.
  if (!history.state && FILTERS.some((key) => view[key])) reveal(byId("runs"));
}

/** Shows a figure's runs, and leaves the tables and the grid as they are. */
function follow(hash) {
  const kept = Object.entries(view).filter(([key]) => !FILTERS.includes(key));
  history.pushState(VISITED, "", hashOf(Object.fromEntries([...kept, ...new URLSearchParams(hash)])));
  view = readView();
  draw();
  reveal(byId("runs"));
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#'], [data-view]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const hash = target.dataset.view ?? target.getAttribute("href").slice(1);
  if (hash.includes("=")) follow(hash);
  else reveal(byId(hash));
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => change({ verdict: "", [target.name]: target.value }));
addEventListener("hashchange", load);

for (const node of document.querySelectorAll("[data-scripted]")) node.hidden = false;
document.body.classList.add("scripted");
load();
