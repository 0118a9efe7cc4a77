// Every text that is clipped or that overlaps another, and any overflow of the page.
() => {
  const faults = [], pieces = [], SLACK = 1.5;
  const within = (inner, outer) =>
    inner.left >= outer.left - SLACK && inner.right <= outer.right + SLACK &&
    inner.top >= outer.top - SLACK && inner.bottom <= outer.bottom + SLACK;
  const meet = (a, b) => ({
    left: Math.max(a.left, b.left), right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom),
  });
  const isReal = box => box.right - box.left > SLACK && box.bottom - box.top > SLACK;
  const root = document.documentElement;
  for (const part of document.querySelectorAll("#rules, .row")) part.style.contentVisibility = "visible";
  if (document.body && root.scrollWidth > innerWidth) faults.push(`the page is ${root.scrollWidth} px wide`);

  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode, holder = text.parentElement, words = text.data.trim();
    if (!words || holder.closest("script, style, title, noscript")) continue;
    const range = document.createRange();
    range.setStart(text, text.data.search(/\S/));
    range.setEnd(text, text.data.trimEnd().length);
    for (const line of range.getClientRects()) {
      // A line's box is taller than its letters.
      const spare = 0.2 * line.height;
      let box = { left: line.left, right: line.right, top: line.top + spare, bottom: line.bottom - spare };
      let isFree = false, layer = null;
      for (let above = holder; above && isReal(box); above = above.parentElement) {
        const style = getComputedStyle(above), frame = above.getBoundingClientRect();
        if (above.matches("svg, td, th, button, .node, p, li, dd, dt, #sheet") && !isFree && !within(box, frame)) {
          faults.push(`"${words.slice(0, 40)}" leaves its ${above.tagName}`);
        }
        if (above.matches("button")) isFree = true;
        if (style.overflowX === "auto") [box, isFree] = [meet(box, frame), true];
        if (["fixed", "sticky"].includes(style.position)) layer ??= above.closest("[id]");
      }
      if (isReal(box)) pieces.push({ box, text, layer, words: words.slice(0, 40) });
    }
  }
  const boxes = selector => [...document.querySelectorAll(selector)].map(own => (
    { box: own.getBoundingClientRect(), text: own, layer: selector, words: "a node" }));
  pieces.push(...boxes(".drawing .node"), ...boxes("svg > g > g > rect[rx]"));
  pieces.sort((a, b) => a.box.top - b.box.top);
  pieces.forEach((one, at) => {
    for (let next = at + 1; next < pieces.length && pieces[next].box.top < one.box.bottom; next++) {
      const other = pieces[next];
      if (one.text !== other.text && one.layer === other.layer && isReal(meet(one.box, other.box))) {
        faults.push(`"${one.words}" overlaps "${other.words}"`);
      }
    }
  });
  return [...new Set(faults)].slice(0, 8);
}
