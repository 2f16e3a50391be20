// The panel that explains a box, a dataset or a column.

const MOST_ROWS = 500;
const LONGEST_BESIDE = 44; // a longer value stands below its name

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function link(href, ...content) {
  return element("a", { href }, content);
}

function section(title, content) {
  return content ? [element("h3", {}, title), content] : [];
}

function list(items, draw) {
  if (!items || items.length === 0) return null;
  const rows = items.slice(0, MOST_ROWS).map((item) => {
    const drawn = draw(item);
    return drawn instanceof HTMLLIElement ? drawn : element("li", {}, drawn);
  });
  const rest = items.length > MOST_ROWS && element("li", { class: "faint" }, `${items.length - MOST_ROWS} more`);
  return element("ul", {}, rows, rest);
}

function table(rows) {
  const drawn = (rows || []).map(([name, value]) => {
    const row = element("div", {}, element("dt", {}, name), element("dd", {}, value));
    row.classList.toggle("long", row.lastChild.textContent.length > LONGEST_BESIDE);
    return row;
  });
  return drawn.length > 0 && element("dl", {}, drawn);
}

function code(text) {
  return text && element("code", {}, text);
}

function block(text) {
  return text && element("pre", { tabindex: "0" }, text);
}

function small(text) {
  return text && element("small", {}, text);
}

function heading(title, kind) {
  return [element("h2", {}, title), element("div", { class: "faint" }, kind)];
}

function placeOf(part) {
  return outwards(part).reverse().map(labelOf).join(" › ");
}

function findingsSection(findings, here) {
  const errorsFirst = (findings || []).toSorted((a, b) => a.severity.localeCompare(b.severity));
  const draw = ({ severity, code, message, part, hint, holder }) =>
    element(
      "div",
      { class: `finding ${severity}` },
      holder !== here && [link(addressOf(holder), labelOf(holder)), ": "],
      message,
      small([`${severity} ${code}`, here ? part : holder.package.title].filter(Boolean).join(", in ")),
      holder === here && small(hint),
    );
  return section("Findings", list(errorsFirst, draw));
}

function datasetSections(part) {
  return ["reads", "writes"].map((access) => {
    const touches = (touchesAt.get(part) || []).filter((touch) => touch.access === access);
    const stores = [...new Set(touches.map((touch) => touch.store))];
    return section(access, list(stores, (store) => link(address({ view: state.view, store }), store.name)));
  });
}

function declarationSections(holder) {
  const variables = (found) =>
    table(
      (found || []).map(({ name, type, expression, value }) => [
        [name, small(type)],
        expression ? code(`= ${expression}`) : `${value ?? ""}`,
      ]),
    );
  const connection = ({ name, kind, settings, expressions }) =>
    element("details", {}, element("summary", {}, name, " ", small(kind)), settingsTable(settings, expressions));
  return [
    section("Parameters", variables(holder.parameters)),
    section("Variables", variables(holder.variables)),
    section("Connections", list(holder.connections, connection)),
  ];
}

function settingsTable(settings, expressions) {
  const computed = Object.entries(expressions || {}).map(([name, text]) => [name, code(`= ${text}`)]);
  return table([...Object.entries(settings || {}), ...computed]);
}

function columnRows(part, columns, isWritten) {
  return (columns || []).map((column) => {
    const value = valueCalled(part, column.name, isWritten) || arrivingValue(part, column.from);
    const name = value ? link(addressOf(part, value), column.name) : column.name;
    const from = [...new Set([column.from || []].flat())].join(", ");
    const words = [from && `← ${from}`, column.how].filter(Boolean).join(", ");
    return [[name, small(column.type)], code(column.expression) || words];
  });
}

function arrivingValues(part) {
  const flow = part.parent;
  if (!flow || !flow.components) return [];
  const links = flow.links.filter((each) => flow.components[each.ends[1]] === part);
  return [...new Set(links.flatMap((each) => each.values || []))].map((at) => data.values[at]);
}

function arrivingValue(part, name) {
  return arrivingValues(part).find((value) => value.name === name);
}

/** The columns that a task's own SQL writes. */
function writtenBy(part) {
  return part.mappings ? [] : (valuesAt.get(part) || []).filter((value) => value.to.some(isStored));
}

function isStored(value) {
  return value.store && value.store.kind !== "passing";
}

function nameOf(value) {
  return value.store ? `${value.store.name}.${value.name}` : value.name;
}

function partDetails(part) {
  const opened = openedBy(part);
  const callers = data.packages.filter((pack) => pack.calls.some((call) => call.file === part.file));
  const handlers = (part.handlers || []).map((at) => part.package.tasks[at]);
  const isOnlyPassing = !part.columns && !part.mappings;
  const traced = (value, name) => link(addressOf(part, value), name);
  return [
    heading(labelOf(part), part.kind + (part.disabled ? ", disabled" : "")),
    opened && opened !== state.view && element("a", { class: "open", href: address({ view: opened }) }, "Open →"),
    part.description && element("p", {}, part.description),
    findingsSection(findingsIn.get(part), part),
    section("Cannot be run", list(part.problems, (problem) => problem)),
    section("Cannot be run", list(part.blockers, ({ place, reason }) => [link(addressOf(partAtPath(part, place)), place), small(reason)])),
    section(part.needs === "any" ? "Runs when any one of these holds" : "Runs", list(part.after, (words) => words)),
    section("Settings", settingsTable(part.settings, part.expressions)),
    section("SQL", block(part.sql)),
    section("Columns", table(columnRows(part, part.columns, false))),
    section("Mappings", table(columnRows(part, part.mappings, true))),
    isOnlyPassing && section("Columns", list(arrivingValues(part), (value) => traced(value, value.name))),
    section("Columns written", list(writtenBy(part), (value) => traced(value, nameOf(value.to.find(isStored))))),
    section("Unconnected outputs", list(part.unconnected, (name) => name)),
    section("Reads variables", list(part.reads_variables, (name) => name)),
    section("Sets variables", list(part.sets_variables, (name) => name)),
    section("Code", block(part.code)),
    section("Event handlers", list(handlers, (handler) => link(addressOf(handler), handler.name))),
    part.file && section("Called by", list(callers, (pack) => link(addressOf(pack), pack.title))),
    datasetSections(part),
    section("Not followed", list(part.not_followed, (what) => what)),
    declarationSections(part),
    section("Configurations", list(part.configurations, (each) => [each.source, small(each.sets || each.kind)])),
  ];
}

function graphDetails(tab) {
  if (tab === "calls") {
    return [heading("Calls between packages", counted(data.packages.length, "package")), element("p", {}, "An arrow leads from a package to one that it runs. A dashed arrow is a disabled call. Click a package to open it.")];
  }
  const apart = datasets.filter((store) => !linksFrom.has(store) && !linksTo.has(store));
  return [
    heading("How data moves", counted(datasets.length - apart.length, "linked dataset")),
    element("p", {}, "An arrow leads from a table or a file to one that gets its values. A dashed arrow goes through code that cannot be read."),
    element("p", {}, "Click a table to see only its upstream and downstream lineage. Dotted arrows then come from the tables that choose or match its rows."),
    section("Not drawn, because no data was found to flow in or out", list(apart, (store) => link(address({ store }), store.name))),
  ];
}

function familyDetails({ name, home, members }) {
  return [
    heading(name, home),
    element("p", {}, "These are drawn with their direct sources and destinations."),
    list(members, (store) => link(address({ store }), store.short)),
  ];
}

function storeDetails(store) {
  const users = (access) => {
    const touches = store.touches.filter((touch) => touch.access === access);
    return list(touches, ({ part }) => [link(addressOf(part), labelOf(part)), small(placeOf(part.parent))]);
  };
  const column = (value) => link(address({ view: state.view, store, value }), value.name);
  return [
    heading(store.name, store.kind === "other" ? "Dataset" : store.kind === "file" ? "File" : "Table"),
    store.location && element("p", {}, store.kind === "table" ? `On ${store.location}` : store.location),
    state.view && element("a", { class: "open", href: address({ store }) }, "Show its upstream and downstream lineage →"),
    section("Written by", users("writes")),
    section("Read by", users("reads")),
    section("Columns", list(store.columns, column)),
  ];
}

/** The steps of a way back or forward. A plain copy that keeps its name is left out. */
function stepsFrom(root, next) {
  const steps = [];
  const seen = new Set([root]);
  const stack = next(root).map((value) => ({ value, last: root, depth: 0 })).reverse();
  while (stack.length > 0) {
    let { value, last, depth } = stack.pop();
    if (seen.has(value)) continue;
    seen.add(value);
    const isAtStore = last.store || next(value).some((each) => each.store);
    const isRenamed = value.from.some((each) => each.name && each.name !== value.name);
    const isNew = value.name && (isRenamed || (isAtStore && value.part !== last.part));
    if (value.store || value.how || value.gap || isNew) {
      steps.push({ value, depth });
      [last, depth] = [value, depth + 1];
    }
    next(value).toReversed().forEach((each) => stack.push({ value: each, last, depth }));
  }
  return steps;
}

function stepRow({ value, depth }) {
  const { part, store } = value;
  const name = isStored(value)
    ? element("a", { class: "stored", href: address({ view: state.view, store, value }) }, nameOf(value))
    : nameOf(value);
  const where = part && (part.package === (state.view || {}).package ? labelOf(part) : placeOf(part));
  const row = element(
    "li",
    { class: "step" },
    name,
    code(value.how),
    value.gap && element("span", { class: "gap" }, `Not known: ${value.gap}`),
    part && element("small", {}, link(addressOf(part, state.value), where)),
  );
  row.style.setProperty("--depth", Math.min(depth, 12));
  return row;
}

function valueDetails(value) {
  const { behind, choosing } = pathOf(value);
  const conditions = [...choosing].filter((each) => isStored(each) && !each.from.length && !behind.has(each));
  const traced = (each) => link(address({ view: state.view, store: each.store, value: each }), nameOf(each));
  return [
    heading(value.name, value.store ? value.store.name : placeOf(value.part)),
    element("a", { class: "open", href: address({ ...state, value: null }) }, "← Back"),
    value.how && element("p", {}, code(value.how)),
    value.gap && element("p", { class: "gap" }, `Not known: ${value.gap}`),
    section("Comes from", list(stepsFrom(value, (each) => each.from), stepRow)),
    section("Goes to", list(stepsFrom(value, (each) => each.to), stepRow)),
    section("Its rows are chosen or matched by", list(conditions, traced)),
  ];
}
