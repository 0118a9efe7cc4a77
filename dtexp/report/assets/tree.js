// All text goes in through textContent, so no name in the data can become markup.
const { nodes, steps, candidates } = JSON.parse(document.getElementById("data").textContent);
const slider = document.getElementById("slider");
const toggled = new Map();
const ROWS_AT_FIRST = 26;
let picked = null;

function element(tag, className, text, parent) {
  const made = Object.assign(document.createElement(tag), { className, textContent: text });
  return parent ? parent.appendChild(made) : made;
}

// The node that holds a place at this step, which a raised subtree may have taken.
function current(id, step) {
  while (nodes[id].standIn !== undefined && nodes[id].cutAt <= step) id = nodes[id].standIn;
  return id;
}

const isLeaf = (node, step) =>
  !node.split || node.cutAt <= step;

function openAtFirst(step) {
  const open = new Set(), queue = [0];
  for (const place of queue) {
    const node = nodes[current(place, step)];
    if (isLeaf(node, step) || !node.children) continue;
    if (place !== 0 && queue.length + node.children.length > ROWS_AT_FIRST) continue;
    open.add(place);
    queue.push(...node.children);
  }
  return open;
}

function drawNode(place, step, open, parent) {
  const id = current(place, step), node = nodes[id], leaf = isLeaf(node, step);
  const expandable = !leaf && node.children, isOpen = expandable && (toggled.get(place) ?? open.has(place));
  const line = element("div", id === picked ? "node picked" : "node", "", parent);
  const button = element("button", "", isOpen ? "▾" : "▸", line);
  button.disabled = !expandable;
  button.setAttribute("aria-expanded", Boolean(isOpen));
  button.onclick = () => toggled.set(place, !isOpen);
  if (node.shares) {
    const bar = element("span", "bar", "", line);
    for (const [label, share] of node.shares) {
      element("span", "", "", bar).style.cssText = `width:${share}%;background:${PALETTE[label % PALETTE.length]}`;
    }
  }
  element("span", "", nodes[place].condition, line);
  if (leaf) element("b", "", `→ ${node.verdict}`, line);
  element("span", "quiet", node.counts + (leaf || expandable ? "" : " … more in tree.txt"), line);
  line.onclick = () => { picked = id; showCandidates(id, nodes[place].condition); draw(); };
  if (!isOpen) return;
  const list = element("ul", "", "", parent);
  for (const child of node.children) drawNode(child, step, open, element("li", "", "", list));
}

function showCandidates(id, condition) {
  const panel = document.getElementById("candidates");
  panel.replaceChildren(element("h3", "", `Candidate splits: ${condition}`));
  if (!candidates[id]) {
    element("p", "quiet", "None are kept for this node. `dtexp explain` has every node's.", panel);
    return;
  }
  const table = element("table", "", "", element("div", "scroll", "", panel));
  candidates[id].forEach((cells, at) => {
    const row = element("tr", "", "", table);
    cells.forEach((cell, column) => element(at ? "td" : "th", column ? "" : "text", cell, row));
  });
}

function draw() {
  const { step, text, x } = steps[slider.value], tree = document.getElementById("tree");
  const fresh = document.createDocumentFragment();
  drawNode(0, step, openAtFirst(step), fresh);
  tree.replaceChildren(fresh);
  document.getElementById("standing").textContent = text;
  const marker = document.querySelector("#side .marker");
  marker?.setAttribute("transform", `translate(${x} 0)`);
  marker?.setAttribute("visibility", "visible");
}

slider.oninput = draw;
draw();
