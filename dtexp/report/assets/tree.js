const WHOLE_NODES = 63, FIRST_NODES = 31, FEWEST_NODES = 15, MOST_DRAWN = 600, MOST_PRINTED = 400, MOST_BRANCHES = 16;
const LEAST_ZOOM = 0.72, WIDEST_BRANCH = 30, PAPER = { width: 700, height: 900, leastZoom: 0.5 };

// `places` is the tree that the slider shows, breadth first. The rest outlives a change of size.
let places, drawn = [], chosen = null, focused = null, zoom = null, wantsOutline = null, showsAllRules = false, isPrinting = false;
let extent = { width: 1, height: 1 }, mostOpened;
const NONE = [], toggled = new Map(), openAtFirst = new Set();

// A node of the tree that is shown. Its words and figures are looked up only when they are needed.
class Place {
  constructor(step, at) {
    this.step = step;
    this.at = at;
    this.id = step.nodes[at];
    this.depth = this.nLeaves = 0;
    this.parent = this.element = this.branch = null;
    this.below = this.children = NONE;
  }
  get number() { return this.step.numbers?.[this.at] ?? this.at; }
  get answer() { return (this.step.answers ?? data.answers)[this.id]; }
  get hidden() { return this.step.hidden[this.at]; }
  get isLeaf() { return !this.below.length && !this.hidden; }
}
const lookUp = (names, row) => names.forEach((name, at) => (
  Object.defineProperty(Place.prototype, name, { get() { return row(this)[at]; } })));
lookUp(["column", "full", "rank", "look", "brief", "hasAlternatives"], place => data.nodes[place.id]);
lookUp(["headline", "size", "share", "tone", "weights", "cells"], place => data.looks[place.look]);

function readStep(step) {
  const { children } = data.steps[step];
  places = children.map((_, at) => new Place(data.steps[step], at));
  for (let at = 0, next = 1; at < places.length; next += children[at++]) {
    if (!children[at]) continue;
    places[at].below = places.slice(next, next + children[at]);
    for (let child = next; child < next + children[at]; child++) {
      places[child].parent = places[at];
      places[child].depth = places[at].depth + 1;
    }
  }
  for (let at = places.length - 1; at > 0; at--) places[at].parent.nLeaves += places[at].nLeaves ||= 1;
  openHeaviest(places.length <= WHOLE_NODES ? Infinity : FIRST_NODES);
}

function openHeaviest(mostNodes) {
  const closed = [places[0]];
  openAtFirst.clear();
  mostOpened = mostNodes;
  for (let count = 1; closed.length; ) {
    const place = closed.sort((one, other) => one.share - other.share).pop();
    if (place.parent && count + place.below.length > mostNodes) continue;
    openAtFirst.add(place);
    count += place.below.length;
    closed.push(...place.below.filter(child => child.below.length));
  }
}

const isOpen = place => place.below.length > 0 && (toggled.get(place.id) ?? openAtFirst.has(place));
const find = id => (id === null ? undefined : places.find(place => place.id === id));

const leafText = place => say("leaf", place.number) + place.answer;

function pathTo(place) {
  const path = [];
  for (; place; place = place.parent) path.push(place);
  return path.reverse();
}

// Each node's words hold all that its way asks of one column, so the last for each column will do.
function conditionsOf(place) {
  const last = [...new Map(pathTo(place).slice(1).map(own => [own.column, own])).values()];
  return last.length ? last : [place];
}

function ruleOf(place) {
  const parts = conditionsOf(place);
  return parts.map(own => (own.hasAlternatives && parts.length > 1 ? `(${own.full})` : own.full)).join(words.and);
}

function colourOf({ tone }) {
  if (!data.isScale) return palette[tone];
  return `color-mix(in srgb, var(--${tone > 0 ? "orange" : "blue"}) ${Math.round(100 * Math.abs(tone))}%, var(--grey))`;
}

function visiblePlaces() {
  const shown = [], pending = [places[0]];
  while (pending.length) {
    const place = pending.pop();
    shown.push(place);
    place.children = isOpen(place) ? place.below : [];
    for (let at = place.children.length; at--; ) pending.push(place.children[at]);
  }
  return shown;
}

function addNode(parent, place, isDrawn) {
  const node = place.element = add(parent, "div", place.isLeaf ? "node leaf" : "node");
  Object.assign(node, { place, tabIndex: -1 }).setAttribute("role", "treeitem");
  node.setAttribute("aria-level", place.depth + 1);
  node.style.cssText = `--tone: ${colourOf(place)}; --depth: ${place.depth}`;
  add(node, "span", "condition", place.brief || place.full).title = place.brief ? place.full : "";
  add(node, "span", "headline", place.headline);
  add(node, "span", "size", place.size);
  if (place.weights.length) {
    const bar = add(node, "span", "shares");
    place.weights.forEach((weight, at) => {
      if (weight) add(bar, "i").style.cssText = `flex: ${1000 * weight} 0 0; background: ${palette[at]}`;
    });
  }
  if (place.isLeaf) add(node, "span", "answer", leafText(place));
  if (place.hidden) add(node, "span", "size", say("hidden", place.hidden));
  if (!place.below.length) return;
  node.setAttribute("aria-expanded", isOpen(place));
  const button = add(node, "button", "", isOpen(place) ? "−" : isDrawn ? `+${place.nLeaves}` : "+");
  Object.assign(button, { tabIndex: -1, title: isOpen(place) ? words.fold : words.open });
  if (isPrinting && !isOpen(place)) add(node, "span", "size", say("hidden", place.nLeaves));
}

function addBranches(shown) {
  const SVG = "http://www.w3.org/2000/svg", canvas = document.createElementNS(SVG, "svg");
  const widthOf = place => Math.max(WIDEST_BRANCH * place.share, 1.2);
  for (const place of shown) {
    let x = place.x - place.children.reduce((sum, child) => sum + widthOf(child), 0) / 2;
    for (const child of place.children) {
      const from = x + widthOf(child) / 2, bend = (place.floor + child.y) / 2;
      child.branch = canvas.appendChild(document.createElementNS(SVG, "path"));
      child.branch.setAttribute("d", `M${from} ${place.y + place.height - 1}V${place.floor}C${from} ${bend} ${child.x} ${bend} ${child.x} ${child.y}v2`);
      child.branch.style.cssText = `stroke: ${colourOf(child)}; stroke-width: ${widthOf(child)}`;
      x += widthOf(child);
    }
  }
  $("tree").prepend(canvas);
}

function drawTree() {
  const shown = visiblePlaces(), tree = $("tree"), hadFocus = tree.contains(document.activeElement);
  const suits = innerWidth > 640 && places[0].below.length <= MOST_BRANCHES;
  const isDrawn = shown.length <= MOST_DRAWN && !(wantsOutline ?? !suits);
  $("tree-section").className = isDrawn ? "drawing" : "outline";
  $("as-drawing").setAttribute("aria-pressed", isDrawn);
  $("as-outline").setAttribute("aria-pressed", !isDrawn);
  $("as-drawing").disabled = shown.length > MOST_DRAWN;
  const fresh = document.createDocumentFragment();
  for (const place of drawn) place.element = place.branch = null;
  drawn = shown;
  for (const place of shown) addNode(fresh, place, isDrawn);
  tree.replaceChildren(fresh);
  if (isDrawn) {
    for (const place of shown) Object.assign(place, { width: place.element.offsetWidth + 1, height: place.element.offsetHeight });
    extent = layOut(shown);
    for (const { element, x, y, width } of shown) Object.assign(element.style, { left: `${x - width / 2}px`, top: `${y}px`, width: `${width}px` });
    addBranches(shown);
  }
  scale();
  markChosen();
  if (hadFocus) focusOn(tabStop());
}

const isDrawing = () => $("tree-section").className === "drawing";
const fittingZoom = () => Math.min(1, (isPrinting ? PAPER.width : $("viewport").clientWidth - 2) / extent.width, isPrinting ? PAPER.height / extent.height : 1);
const presentZoom = () => (isPrinting ? fittingZoom() : zoom ?? Math.max(fittingZoom(), LEAST_ZOOM));

function scale() {
  const factor = presentZoom(), size = by => `width: ${extent.width * by}px; height: ${extent.height * by}px;`;
  $("tree").style.cssText = isDrawing() ? `${size(1)} scale: ${factor}` : "";
  $("sheet").style.cssText = isDrawing() ? size(factor) : "";
}

// The point of the drawing under the pointer, or in the middle, stays where it is.
function zoomTo(factor, pointer) {
  const view = $("viewport"), frame = view.getBoundingClientRect(), before = $("sheet").getBoundingClientRect();
  const x = pointer?.clientX ?? frame.left + frame.width / 2, y = pointer?.clientY ?? frame.top;
  zoom = Math.min(Math.max(factor, Math.min(fittingZoom(), 0.3)), 2.5);
  scale();
  const after = $("sheet").getBoundingClientRect(), growth = after.width / before.width;
  view.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
}

// A large tree opens as far as can be read without panning.
function drawToFit() {
  drawTree();
  while (isDrawing() && zoom === null && !toggled.size && fittingZoom() < LEAST_ZOOM && mostOpened > FEWEST_NODES) {
    const shown = Math.min($("tree").childElementCount, mostOpened);
    openHeaviest(Math.max(Math.floor(shown * fittingZoom() / LEAST_ZOOM) - 1, FEWEST_NODES));
    drawTree();
  }
  $("viewport").scrollLeft = isDrawing() ? places[0].x * presentZoom() - $("viewport").clientWidth / 2 : 0;
}

const tabStop = () => pathTo(find(focused) ?? places[0]).findLast(place => place.element);

function focusOn(place) {
  focused = place.id;
  markChosen();
  place.element.focus({ preventScroll: true });
}

function markChosen() {
  const trail = new Set(pathTo(find(chosen))), stop = tabStop();
  for (const place of drawn) {
    for (const part of [place.element, place.branch]) part?.classList.toggle("trail", trail.has(place));
    place.element.setAttribute("aria-selected", place.id === chosen);
    place.element.tabIndex = place === stop ? 0 : -1;
  }
  for (const row of $("rules").querySelectorAll("tbody tr")) row.classList.toggle("chosen", row.place?.id === chosen);
}

function showDetails() {
  const place = find(chosen), panel = $("details");
  panel.hidden = !place;
  panel.replaceChildren();
  if (!place) return;
  add(panel, "button", "", words.close).onclick = () => { choose(null); focusOn(tabStop()); };
  add(panel, "h3", "", place.isLeaf ? leafText(place) : say("node", place.number));
  const rule = add(panel, "ul", "rule"), facts = add(panel, "dl");
  for (const own of conditionsOf(place)) add(rule, "li", "", own.full);
  const names = [...$("rules").querySelectorAll("th")].slice(3).map(cell => cell.textContent);
  const counts = place.weights.map((weight, at) => [data.counts[at], weight.toLocaleString("en")]);
  for (const [name, value] of [...place.cells.map((cell, at) => [names[at], cell]), ...counts]) {
    add(facts, "dt", "", name);
    add(facts, "dd", "", value);
  }
  // The one piece of markup: a chart, which the template has escaped.
  if (!place.isLeaf) panel.insertAdjacentHTML("beforeend", data.charts[place.id] ?? "");
  showSearch(panel, place);
}

function showSearch(panel, place) {
  const origin = data.origins[place.id], search = data.searches[origin];
  add(panel, "h3", "", words.candidates);
  if (!search) {
    add(panel, "p", "quiet", words.elsewhere);
    add(panel, "code", "", say("explain", origin));
    return;
  }
  const [header, ...rows] = search.rows, isPruned = place.isLeaf && search.isSplit;
  for (const line of [...search.lines, ...(isPruned ? [words.pruned] : []), ...data.notes]) add(panel, "p", "quiet", line);
  if (!header) return;
  const table = add(add(panel, "div", "scroll"), "table"), names = add(add(table, "thead"), "tr");
  header.forEach((name, at) => add(names, "th", at % (header.length - 1) ? "" : "text", name));
  add(table, "tbody");
  fillTable(table, rows);
}

function choose(place) {
  chosen = place?.id ?? null;
  showDetails();
  scale();
  markChosen();
  if (!place) return;
  focusOn(place);
  place.element.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function toggle(place, opens) {
  const before = place.element.getBoundingClientRect();
  zoom ??= isDrawing() ? presentZoom() : null;
  toggled.set(place.id, opens);
  focused = place.id;
  drawTree();
  $("viewport").scrollBy(place.element.getBoundingClientRect().left - before.left, 0);
  focusOn(place);
}

function drawRules() {
  const leaves = places.filter(place => place.isLeaf).sort((one, other) => one.rank - other.rank);
  const shown = showsAllRules || isPrinting ? leaves : leaves.slice(0, data.firstRules), table = $("rules").querySelector("table");
  fillTable(table, shown.map(place => ["", ruleOf(place), place.answer, ...place.cells]));
  [...table.tBodies[0].rows].forEach((row, at) => {
    row.place = shown[at];
    row.cells[0].className = "toned";
    row.style.setProperty("--tone", colourOf(shown[at]));
    add(row.cells[0], "button", "", String(shown[at].number));
  });
  Object.assign($("more-rules"), { hidden: shown.length === leaves.length, textContent: say("allRules", leaves.length) });
}

function showStep() {
  const step = $("slider").valueAsNumber;
  readStep(step);
  showBlocks(step);
  $("slider").setAttribute("aria-valuetext", document.querySelector("[data-block=size]").textContent);
  $("reset").disabled = step === data.start;
  showDetails();
  drawRules();
  drawToFit();
}

function setPrinting(is) {
  if (is === isPrinting) return;
  const kept = { toggled: new Map(toggled), wantsOutline };
  isPrinting = is;
  if (is && places.length <= MOST_PRINTED) for (const place of places) toggled.set(place.id, true);
  drawRules();
  drawTree();
  if (is && isDrawing() && fittingZoom() < PAPER.leastZoom) {
    wantsOutline = true;
    drawTree();
  }
  toggled.clear();
  kept.toggled.forEach((opens, id) => toggled.set(id, opens));
  wantsOutline = kept.wantsOutline;
}

function onKey(event) {
  const place = event.target.place;
  if (!place || event.ctrlKey || event.metaKey || event.altKey) return;
  const shown = visiblePlaces(), at = shown.indexOf(place);
  const go = other => {
    if (!other) return;
    focusOn(other);
    other.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  const actions = {
    ArrowDown: () => go(shown[at + 1]),
    ArrowUp: () => go(shown[at - 1]),
    ArrowRight: () => (place.below.length && !isOpen(place) ? toggle(place, true) : go(place.below[0])),
    ArrowLeft: () => (isOpen(place) ? toggle(place, false) : go(place.parent)),
    Home: () => go(shown[0]),
    End: () => go(shown.at(-1)),
    Enter: () => choose(place),
    " ": () => choose(place),
    Escape: () => choose(null),
    "+": () => $("zoom-in").click(),
    "-": () => $("zoom-out").click(),
  };
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
}

function listen() {
  const view = $("viewport"), setAll = opens => () => {
    for (const place of places) toggled.set(place.id, opens || !place.parent);
    drawToFit();
  };
  let dragged = 0;
  view.onpointerdown = () => { dragged = 0; };
  view.onpointermove = event => {
    if (event.pointerType !== "mouse" || event.buttons !== 1 || !isDrawing() || event.target === view && event.offsetX >= view.clientWidth) return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    view.scrollBy(-event.movementX, -event.movementY);
  };
  view.onclick = event => {
    const place = event.target.closest(".node")?.place;
    if (!place || dragged > 6) return;
    if (event.target.matches("button")) toggle(place, !isOpen(place));
    else choose(place);
  };
  view.addEventListener("wheel", event => {
    if (!(event.ctrlKey && isDrawing())) return;
    event.preventDefault();
    zoomTo(presentZoom() * Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 20) / 100), event);
  }, { passive: false });
  view.onkeydown = onKey;
  $("rules").onclick = event => {
    const place = event.target.matches("button") && event.target.closest("tr").place;
    if (!place) return;
    for (const above of pathTo(place.parent)) toggled.set(above.id, true);
    drawTree();
    choose(place);
  };
  $("more-rules").onclick = () => {
    showsAllRules = true;
    drawRules();
    $("rules").querySelectorAll("button")[data.firstRules].focus();
  };
  $("slider").oninput = () => {
    const lead = document.querySelector(".lead");
    lead.style.minHeight = `${lead.offsetHeight}px`; // or the slider would jump under the pointer
    showStep();
  };
  $("reset").onclick = () => { $("slider").value = data.start; showStep(); $("slider").focus(); };
  $("as-drawing").onclick = () => { wantsOutline = false; drawToFit(); };
  $("as-outline").onclick = () => { wantsOutline = true; drawTree(); };
  $("open-all").onclick = setAll(true);
  $("fold-all").onclick = setAll(false);
  $("zoom-in").onclick = () => zoomTo(presentZoom() * 1.25);
  $("zoom-out").onclick = () => zoomTo(presentZoom() / 1.25);
  $("fit").onclick = () => zoomTo(fittingZoom());
  let width = innerWidth;
  addEventListener("resize", () => { if (!isPrinting && width !== (width = innerWidth)) drawTree(); });
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  matchMedia("print").onchange = event => setPrinting(event.matches);
}

listen();
showStep();
document.documentElement.classList.remove("loading");
