// The graph of tables and files, in columns from the sources to the marts. It is laid out here, since
// each table has a drawing of its own. A line bends only between columns, and crosses a column in a
// lane that is kept for it, so it passes behind no box.

const [TABLE_HEIGHT, LANE_HEIGHT, ROW_GAP, GROUP_GAP] = [38, 2, 10, 34];
const [NARROWEST_GAP, WIDEST_GAP] = [56, 220];
const SWEEPS = 12;
const MANY_LINKS = 10; // a line that stands for so many is heavy

const tableLinks = data.table_links.map(([from, to, kind, columns]) => ({ from: data.stores[from], to: data.stores[to], kind, columns }));
const dataLinks = tableLinks.filter((each) => each.kind !== "conditions");
const [linksFrom, linksTo] = ["from", "to"].map((end) => Map.groupBy(dataLinks, (each) => each[end]));

function isTouched(store, access) {
  return store.touches.some((touch) => touch.access === access);
}

/** A source is only read, and nothing takes rows from an end. */
function stageOf(store) {
  if (store.members) {
    const stages = new Set(store.members.map(stageOf));
    return stages.size === 1 ? [...stages][0] : "between";
  }
  return !isTouched(store, "writes") ? "source" : linksFrom.has(store) ? "between" : "end";
}

function homeOf(store) {
  if (store.home) return store.home;
  if (store.kind === "file") return "File";
  return [store.database, store.server && data.summary.servers.length > 1 && `on ${store.server}`].filter(Boolean).join(" ");
}

/** The links that lead to and from one table, and those of the tables that choose its rows. */
function linksAround(store) {
  const behind = reach([store], (each) => (linksTo.get(each) || []).map((link) => link.from));
  const ahead = reach([store], (each) => (linksFrom.get(each) || []).map((link) => link.to));
  const isOnTheWay = ({ from, to, kind }) =>
    kind === "conditions" ? from === store || to === store : behind.has(to) || ahead.has(from);
  return tableLinks.filter(isOnTheWay);
}

/** Some links, and `alone` whether linked or not. Small groups share a row of `width`. */
function drawTables(links, width, alone = []) {
  const stores = new Set([...alone, ...links.flatMap(({ from, to }) => [from, to])]);
  if (stores.size === 0) return element("p", { class: "faint" }, "No data movement between tables or files was found.");
  const groups = groupsOf([...stores].sort((a, b) => a.name.localeCompare(b.name)), links).map(arranged);
  const widest = Math.max(width, ...groups.map((group) => group.width));
  let [left, top, right, bottom] = [0, 0, 0, 0];
  const [boxes, lines] = [[], []];
  for (const group of groups) {
    if (left + group.width > widest) [left, top] = [0, bottom + GROUP_GAP];
    for (const node of group.nodes) Object.assign(node, { x: node.x + left, y: node.y + top });
    boxes.push(...group.nodes.filter((node) => node.store).map(tableBox));
    lines.push(...group.ways.map(tableLine));
    [right, bottom] = [Math.max(right, left + group.width), Math.max(bottom, top + group.height)];
    left += group.width + 2 * GROUP_GAP;
  }
  const drawing = sized(element("div", { class: "level tables" }, element("svg", {}, lines), boxes), [right, bottom]);
  for (const type of ["pointerover", "focusin"]) {
    drawing.addEventListener(type, ({ target }) => lightLinks(lines, target.closest(".box")?.dataset.store));
  }
  drawing.addEventListener("pointerleave", () => lightLinks(lines));
  return drawing;
}

function lightLinks(lines, store) {
  for (const line of lines) line.classList.toggle("lit", line.dataset.from === store || line.dataset.to === store);
}

function boxId(store) {
  return store.members ? `family-${store.id}` : `${store.id}`;
}

function tableBox({ store, x, y, width }) {
  const attributes = {
    class: `box ${stageOf(store)} ${store.members ? "family" : ""}`,
    href: address(store.members ? { family: store } : { store }),
    title: store.kind === "file" ? store.location : store.name,
    "data-store": boxId(store),
  };
  const lines = [element("span", { class: "name" }, store.short), element("span", { class: "kind" }, homeOf(store))];
  return sized(element("a", attributes, lines), [width, TABLE_HEIGHT], [x, y - TABLE_HEIGHT / 2]);
}

const LINK_WORDS = { values: "fills", unknown: "may fill, through code,", conditions: "chooses or matches the rows of" };

function tableLine({ link, nodes, isReversed }) {
  const points = nodes.flatMap(({ x, y, width }) => [[x, y], [x + width, y]]).slice(1, -1);
  // A link in a circle comes back a little lower, apart from any that goes forward.
  if (isReversed) for (const end of [points[0], points.at(-1)]) end[1] += 10;
  const { line, head } = isReversed ? curve(points.reverse(), [-1, 0]) : curve(points, [1, 0]);
  return element(
    "g",
    { class: `link ${link.kind} ${link.count >= MANY_LINKS ? "heavy" : ""}`, "data-from": boxId(link.from), "data-to": boxId(link.to) },
    element("title", {}, `${link.from.name} ${LINK_WORDS[link.kind]} ${link.to.name}`),
    element("path", { class: "line", d: line }),
    element("path", { class: "head", d: head }),
  );
}

// The layout

/** The sets of tables that links join, the largest first. */
function groupsOf(stores, links) {
  const neighbours = new Map();
  for (const { from, to } of links) {
    addTo(neighbours, from, to);
    addTo(neighbours, to, from);
  }
  const groupOf = new Map();
  for (const store of stores) {
    if (groupOf.has(store)) continue;
    const group = { stores: [], links: [] };
    reach([store], (each) => neighbours.get(each) || []).forEach((each) => groupOf.set(each, group));
  }
  stores.forEach((store) => groupOf.get(store).stores.push(store));
  links.forEach((link) => groupOf.get(link.from).links.push(link));
  return [...new Set(groupOf.values())].sort((a, b) => b.stores.length - a.stores.length);
}

/** Sugiyama's steps: columns, lanes for long links, an order with few crossings, and then heights. */
function arranged({ stores, links }) {
  const column = columnsOf(stores, links);
  const columns = [];
  const newNode = (at, store) => {
    const node = { store, before: new Set(), after: new Set(), height: store ? TABLE_HEIGHT : LANE_HEIGHT };
    (columns[at] ??= []).push(node);
    return node;
  };
  // The links that leave one table share their lanes.
  const lanes = new Map(stores.map((store) => [store, [newNode(column.get(store), store)]]));
  const ways = links.map((link) => {
    const isReversed = column.get(link.from) > column.get(link.to);
    const [first, last] = isReversed ? [link.to, link.from] : [link.from, link.to];
    const span = column.get(last) - column.get(first);
    const own = isReversed ? lanes.get(first).slice(0, 1) : lanes.get(first);
    while (own.length < span) own.push(newNode(column.get(first) + own.length));
    const nodes = [...own.slice(0, span), lanes.get(last)[0]];
    nodes.slice(1).forEach((node, at) => {
      node.before.add(nodes[at]);
      nodes[at].after.add(node);
    });
    return { link, nodes, isReversed };
  });
  return { ways, ...placed(columns.filter(Boolean)) };
}

/**
 * Each table stands after those that fill it, and as near as it can to those that it fills.
 * In a circle, the link that carries the fewest columns is taken the other way.
 */
function columnsOf(stores, links) {
  const later = new Map(stores.map((store) => [store, []]));
  const waiting = new Map(stores.map((store) => [store, 0]));
  for (const { from, to } of links.toSorted((a, b) => b.columns - a.columns)) {
    const [first, second] = reach([to], (each) => later.get(each)).has(from) ? [to, from] : [from, to];
    later.get(first).push(second);
    waiting.set(second, waiting.get(second) + 1);
  }
  const column = new Map(stores.map((store) => [store, 0]));
  const ordered = stores.filter((store) => waiting.get(store) === 0);
  for (const store of ordered) {
    for (const each of later.get(store)) {
      column.set(each, Math.max(column.get(each), column.get(store) + 1));
      if (waiting.set(each, waiting.get(each) - 1).get(each) === 0) ordered.push(each);
    }
  }
  for (const store of ordered.toReversed().filter((each) => later.get(each).length > 0)) {
    column.set(store, Math.min(...later.get(store).map((each) => column.get(each))) - 1);
  }
  return column;
}

function placed(columns) {
  columns.forEach((nodes) => stack(nodes, () => 0));
  const mean = (nodes, otherwise) => (nodes.length ? nodes.reduce((sum, node) => sum + node.y, 0) / nodes.length : otherwise);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const [side, otherSide] = sweep % 2 ? ["after", "before"] : ["before", "after"];
    for (const nodes of sweep % 2 ? columns.toReversed() : columns) {
      const leading = (node) => (sweep < SWEEPS - 2 && node[side].size ? [...node[side]] : [...node[side], ...node[otherSide]]);
      const wanted = new Map(nodes.map((node) => [node, mean(leading(node), node.y)]));
      nodes.sort((a, b) => wanted.get(a) - wanted.get(b));
      stack(nodes, (node) => wanted.get(node));
    }
  }
  const nodes = columns.flat();
  const top = nodes.reduce((least, node) => Math.min(least, node.y - node.height / 2), Infinity);
  let [left, right, height] = [0, 0, 0];
  for (const own of columns) {
    const width = Math.max(...own.map(widthOf));
    const drop = own.reduce((most, node) => Math.max(most, ...[...node.after].map((each) => Math.abs(each.y - node.y))), 0);
    own.forEach((node) => Object.assign(node, { x: left, width }));
    right = left + width;
    left = right + Math.round(Math.min(NARROWEST_GAP + drop / 6, WIDEST_GAP));
  }
  for (const node of nodes) {
    node.y = Math.round(node.y - top);
    height = Math.max(height, node.y + node.height / 2);
  }
  return { nodes, width: right, height };
}

/** Puts some nodes one below another, as near as can be to where each is wanted. */
function stack(nodes, wanted) {
  const runs = []; // of nodes that touch
  let offset = 0;
  for (const node of nodes) {
    node.y = offset + node.height / 2;
    offset += node.height + ROW_GAP;
    let run = { nodes: [node], shift: wanted(node) - node.y };
    while (runs.length > 0 && runs.at(-1).shift >= run.shift) {
      const [above, count] = [runs.pop(), run.nodes.length];
      const shift = (above.shift * above.nodes.length + run.shift * count) / (above.nodes.length + count);
      run = { nodes: above.nodes.concat(run.nodes), shift };
    }
    runs.push(run);
  }
  for (const run of runs) for (const node of run.nodes) node.y += run.shift;
}

const ruler = document.createElement("canvas").getContext("2d");

/** A box is as wide as its whole name. The sizes of the letters are those of the page's style. */
function widthOf({ store }) {
  const measured = (text, font) => {
    ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
    return ruler.measureText(text).width;
  };
  return store ? Math.ceil(Math.max(measured(store.short, "600 12px"), measured(homeOf(store), "11px"), 60) * 1.04) + 28 : 0;
}
