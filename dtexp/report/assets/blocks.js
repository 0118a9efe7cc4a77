// Text goes in as textContent, so no name in the data can become markup.
const { tree: data, states, palette, words } = JSON.parse(document.getElementById("data").textContent);
const $ = id => document.getElementById(id);
const say = (key, value) => words[key].replace("#", () => value);

function add(parent, tag, className = "", text = "") {
  const made = parent.appendChild(document.createElement(tag));
  if (className) made.className = className;
  if (text) made.textContent = text;
  return made;
}

// A cell is its text, or its text and its share of a bar.
function fillTable(table, rows) {
  const header = [...table.tHead.rows[0].cells], body = document.createElement("tbody");
  for (const cells of rows) {
    const row = add(body, "tr");
    cells.forEach((cell, at) => {
      if (Array.isArray(cell)) add(row, "td", "bar", cell[0]).style.setProperty("--share", cell[1]);
      else add(row, "td", header[at].className, cell).dataset.name = header[at].textContent;
    });
  }
  table.tBodies[0].replaceWith(body);
}

function showBlocks(step) {
  for (const block of document.querySelectorAll("[data-block]")) {
    const state = states[block.dataset.block]?.[step];
    if (state === undefined) continue;
    if (block.matches("table")) fillTable(block, state);
    else if (block.matches("svg")) block.querySelectorAll(".series").forEach((path, at) => path.setAttribute("d", state[at]));
    else block.textContent = state;
  }
}
