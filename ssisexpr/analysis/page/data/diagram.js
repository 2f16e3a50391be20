// Boxes are buttons, so the keyboard reaches them. Links are SVG behind them.

const ARROW = 8;

function sized(node, [width, height], [left, top] = []) {
  Object.assign(node.style, { width: `${width}px`, height: `${height}px` });
  if (left !== undefined) Object.assign(node.style, { left: `${left}px`, top: `${top}px` });
  return node;
}

function countOf(part) {
  const findings = findingsIn.get(part) || [];
  const hasError = findings.some((finding) => finding.severity === "error");
  const attributes = { class: hasError ? "count error" : "count", title: "Findings" };
  return findings.length > 0 && element("span", attributes, `${findings.length}`);
}

function roleOf(part) {
  if (part.code) return "script";
  if (openedBy(part)) return "opens";
  if (!part.parent.components) return "";
  return part.mappings ? "destination" : part.inputs ? "" : "source";
}

function boxButton(part, name, kind) {
  const attributes = {
    type: "button",
    class: `box ${roleOf(part)} ${part.disabled ? "disabled" : ""}`,
    title: name,
    "data-part": part.id,
  };
  const lines = [element("span", { class: "name" }, name), element("span", { class: "kind" }, kind)];
  return element("button", attributes, lines, countOf(part));
}

/** The boxes and links of a container, with those of the containers inside it. */
function drawLevel(holder) {
  const members = membersOf(holder);
  const boxes = members.map((part) => {
    const hasHandlers = part.handlers && part.handlers.length > 0;
    const button = boxButton(part, part.name, part.kind + (hasHandlers ? ", with handlers" : ""));
    const isOpen = part.children && part.children.length > 0;
    const box = isOpen ? element("div", { class: "container" }, button, drawLevel(part)) : button;
    return sized(box, part.box.slice(2), part.box);
  });
  return level(holder, members, boxes);
}

function drawCalls() {
  const boxes = data.calls.boxes.map(({ package: at, name, box }) => {
    const pack = data.packages[at];
    return sized(boxButton(pack, name, counted(pack.tasks.length, "task")), box.slice(2), box);
  });
  return level(data.calls, data.calls.boxes, boxes);
}

function level(holder, members, boxes) {
  const links = holder.links.map((link) => drawLink(link, ...link.ends.map((at) => members[at].box)));
  return sized(element("div", { class: "level" }, element("svg", {}, links), boxes), holder.size);
}

function drawLink(link, from, to) {
  const { line, head, middle } = link.bends ? routeDown(from, to, link.bends) : route(from, to);
  const label = link.label && link.label.length > 26 ? link.label.slice(0, 25) + "…" : link.label;
  link.node = element(
    "g",
    { class: `link ${link.style || ""} ${link.is_optional ? "optional" : ""}` },
    element("title", {}, link.title || link.label),
    element("path", { class: "line", d: line }),
    element("path", { class: "head", d: head }),
    label && element("text", { x: `${middle[0]}`, y: `${middle[1] + 4}` }, label),
  );
  return link.node;
}

/** A link leaves by the bottom if it can, and else by the side that faces its end. */
function route(from, to) {
  const [x, y, width, height] = from;
  const [toX, toY, toWidth, toHeight] = to;
  if (toY >= y + height + 14) return routeDown(from, to, []);
  if (toX >= x + width || toX + toWidth <= x) {
    const way = toX > x ? 1 : -1;
    const start = [way > 0 ? x + width : x, y + Math.min(height, 42) / 2];
    const tip = [way > 0 ? toX : toX + toWidth, toY + Math.min(toHeight, 42) / 2];
    return curve([start, tip], [way, 0]);
  }
  if (toY >= y) return routeDown(from, to, []);
  return curve([[x + width / 2, y], [toX + toWidth / 2, toY + toHeight]], [0, -1]);
}

function routeDown([x, y, width, height], [toX, toY, toWidth], bends) {
  const within = (point, left, size) => Math.min(Math.max(point, left + size / 4), left + (3 * size) / 4);
  const [middle, toMiddle] = [x + width / 2, toX + toWidth / 2];
  const start = [within(bends.length ? bends[0][0] : (middle + toMiddle) / 2, x, width), y + height];
  const tip = [within(bends.length ? bends.at(-1)[0] : start[0], toX, toWidth), toY];
  return curve([start, ...bends, tip], [0, 1]);
}

/** A smooth line through some points, which leaves and reaches each in one direction. */
function curve(points, [dx, dy]) {
  const [tipX, tipY] = points.at(-1);
  const [baseX, baseY] = [tipX - dx * ARROW, tipY - dy * ARROW];
  const stops = [...points.slice(0, -1), [baseX, baseY]];
  let line = `M${stops[0]}`;
  for (let at = 1; at < stops.length; at++) {
    const [[x1, y1], [x2, y2]] = [stops[at - 1], stops[at]];
    const pull = Math.abs(dx * (x2 - x1) + dy * (y2 - y1)) * 0.6;
    line += `C${x1 + dx * pull},${y1 + dy * pull} ${x2 - dx * pull},${y2 - dy * pull} ${x2},${y2}`;
  }
  const head = `M${tipX},${tipY}L${baseX + dy * 4},${baseY + dx * 4}L${baseX - dy * 4},${baseY - dx * 4}Z`;
  return { line, head, middle: [(stops[0][0] + stops[1][0]) / 2, (stops[0][1] + stops[1][1]) / 2] };
}

/** Marks the boxes and links of a drawing that a column's path goes through. */
function light(canvas, view, value) {
  const path = value && pathOf(value);
  const lit = new Set([...(path ? path.lit : [])].flatMap((each) => outwards(each.part)));
  if (view && view.components) {
    // A column passes through a component unseen, and is lit there only on its way to a user.
    const inOrder = [...view.links].sort((a, b) => b.ends[1] - a.ends[1]);
    const carriedOn = new Map();
    for (const link of inOrder) {
      const [from, to] = link.ends.map((at) => view.components[at]);
      const isUsed = (each) =>
        path.lit.has(each) &&
        ((carriedOn.get(to) || []).includes(each) ||
          each.to.some((user) => user.part === to && path.lit.has(user)));
      const carried = path ? (link.values || []).map((at) => data.values[at]).filter(isUsed) : [];
      carried.forEach((each) => addTo(carriedOn, from, each));
      if (carried.length) lit.add(from).add(to);
      link.node.classList.toggle("lit", carried.length > 0);
    }
  }
  for (const box of canvas.querySelectorAll(".box")) {
    box.classList.toggle("lit", lit.has(parts.get(box.dataset.part)));
  }
  canvas.classList.toggle("tracing", Boolean(path));
}

/** The nearest box in a direction. A step aside counts for more than one ahead. */
function boxBeside(canvas, box, [dx, dy]) {
  const centre = (node) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    return [left + width / 2, top + height / 2];
  };
  const [x, y] = centre(box);
  let best = { distance: Infinity };
  for (const other of canvas.querySelectorAll(".box")) {
    const [otherX, otherY] = centre(other);
    const ahead = (otherX - x) * dx + (otherY - y) * dy;
    const distance = ahead + 2 * Math.abs((otherX - x) * dy + (otherY - y) * dx);
    if (ahead > 4 && distance < best.distance) best = { distance, other };
  }
  return best.other;
}
