"use strict";
// Places boxes from the top down, each subtree as close to its neighbour as their outlines allow.
// A box has a width, a height, a depth and its children; parents come before their children.
function layOut(boxes) {
  const GAP = 10, BETWEEN_LEVELS = 40, MARGIN = 16;
  for (const box of [...boxes].reverse()) {
    // The least and the greatest x at each level below the box, measured from its middle.
    const left = [], right = [];
    for (const child of box.children) {
      const shared = right.slice(0, child.left.length);
      child.offset = shared.reduce((most, edge, level) => Math.max(most, edge - child.left[level] + GAP), 0);
      child.right.forEach((edge, level) => {
        right[level] = edge + child.offset;
        left[level] ??= child.left[level] + child.offset;
      });
    }
    const middle = (box.children.at(-1)?.offset ?? 0) / 2;
    for (const child of box.children) child.offset -= middle;
    box.left = [-box.width / 2, ...left.map(edge => edge - middle)];
    box.right = [box.width / 2, ...right.map(edge => edge - middle)];
  }
  const heights = [], tops = [MARGIN], [root] = boxes;
  for (const box of boxes) heights[box.depth] = Math.max(heights[box.depth] ?? 0, box.height);
  heights.forEach((height, depth) => tops.push(tops[depth] + height + BETWEEN_LEVELS));
  root.x = MARGIN - Math.min(...root.left);
  for (const box of boxes) {
    box.y = tops[box.depth];
    box.floor = box.y + heights[box.depth];
    for (const child of box.children) child.x = box.x + child.offset;
  }
  return { width: root.x + Math.max(...root.right) + MARGIN, height: tops.at(-1) - BETWEEN_LEVELS + MARGIN + 8 };
}
