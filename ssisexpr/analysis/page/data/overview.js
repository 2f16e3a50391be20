// The first view: what the packages hold, what can run, and where the data goes.

const SHOWN_AT_FIRST = 12;
const NEEDS = {
  path: "local folders or files",
  table: "tables to be defined or filled",
  procedure: "procedures",
  connection: "a database to connect to",
  "connection file": "a missing connection file",
  package: "a missing child package",
  parameter: "values for required parameters",
  value: "values that were not saved",
  option: "an option",
};

const shortNames = Map.groupBy(datasets, (store) => store.short.toLowerCase());
const allFindings = data.packages.flatMap((pack) => findingsIn.get(pack) || []);

function card(title, note, ...content) {
  return element("section", { class: "card" }, element("h2", {}, title), note && element("p", { class: "faint" }, note), content);
}

function wide(node) {
  node.classList.add("wide");
  return node;
}

/** A table whose later rows wait behind a button. */
function grid(headings, items, draw, shown = SHOWN_AT_FIRST) {
  if (items.length === 0) return element("p", { class: "faint" }, "There are none.");
  const row = (item) => element("tr", {}, draw(item).map((cell) => element("td", {}, cell)));
  const first = items.length > shown + 3 ? shown : items.length;
  const body = element("tbody", {}, items.slice(0, first).map(row));
  const more = first < items.length && element("button", { type: "button", class: "more" }, `Show all ${items.length.toLocaleString("en")}`);
  if (more) {
    more.addEventListener("click", () => {
      items.slice(first).forEach((item) => body.append(row(item)));
      more.remove();
    });
  }
  return [element("table", {}, element("thead", {}, element("tr", {}, headings.map((each) => element("th", {}, each)))), body), more];
}

/** A few of some things, with commas between them. */
function few(items, draw, most = 3) {
  const drawn = items.slice(0, most).map((item, at) => [at > 0 && ", ", draw(item)]);
  return [drawn, items.length > most && element("span", { class: "faint" }, ` and ${items.length - most} more`)];
}

function packageLink(pack) {
  return element("a", { href: addressOf(pack), title: pack.title }, namesakes.get(fileName(pack)).length > 1 ? pack.title : fileName(pack));
}

/** A name that several databases have is given in full, unless `isPlain`. */
function storeLink(store, isPlain = false) {
  return element("a", { href: address({ store }), title: store.name }, isPlain || shortNames.get(store.short.toLowerCase()).length === 1 ? store.short : store.name);
}

function usersOf(store, access) {
  return [...new Set(store.touches.filter((touch) => !access || touch.access === access).map((touch) => touch.part.package))];
}

function bar(count, most) {
  const drawn = element("span", { class: "bar" });
  drawn.style.width = `${Math.max((70 * count) / most, 1)}px`;
  return [element("span", { class: "number" }, count.toLocaleString("en")), drawn];
}

function tiles() {
  const { runnable, servers, tasks } = data.summary;
  const ofKind = (kind) => datasets.filter((store) => store.kind === kind).length;
  const errors = allFindings.filter((each) => each.severity === "error").length;
  const tile = (count, noun, words = "", style = "") => {
    const [number, ...rest] = counted(count, noun).split(" ");
    return element("div", { class: `tile ${style}` }, element("strong", {}, number), words || rest.join(" "));
  };
  return element(
    "div",
    { class: "tiles wide" },
    tile(data.packages.length, "package"),
    tile(runnable, "", "can run", runnable === data.packages.length ? "good" : ""),
    tile(tasks["Data Flow Task"] || 0, "data flow"),
    tile(servers.length, "server"),
    tile(ofKind("table"), "table"),
    tile(ofKind("file"), "file"),
    tile(errors, "error", "", errors ? "error" : ""),
    tile(allFindings.length - errors, "warning", "", allFindings.length > errors ? "warning" : ""),
  );
}

/** The innermost part of a package that a path names. One in a child package leads to its call. */
function partAtPath(pack, path) {
  const components = pack.tasks.flatMap((task) => task.components || []);
  const pathOfPart = (part) => part.place ?? `${part.parent.place}/${part.name}`;
  const call = pack.calls.find((each) => path.toLowerCase().startsWith(`${each.package.toLowerCase()}/`));
  return [...pack.tasks, ...components].find((part) => pathOfPart(part) === (call ? call.task : path)) || pack;
}

function runnableCard() {
  const { runnable, blockers, needs } = data.summary;
  const total = data.packages.length;
  const cause = ([name, count]) => {
    const own = (pack) => pack.blockers.filter((each) => each.cause === name);
    const draw = (pack) => {
      const [{ place, reason, hint }, ...others] = own(pack);
      const rest = others.length > 0 && `, and ${others.length} more`;
      return [packageLink(pack), " › ", link(addressOf(partAtPath(pack, place)), place), rest, small([reason, hint].filter(Boolean).join("; "))];
    };
    const stopped = data.packages.filter((pack) => own(pack).length > 0);
    return [element("details", {}, element("summary", {}, name), list(stopped, draw)), bar(count, total - runnable)];
  };
  const lacking = Object.entries(needs).map(([kind, count]) => `${NEEDS[kind] || kind} (${counted(count, "package")})`);
  return card(
    "What can run",
    `${runnable} of ${counted(total, "package")} can run under ssisexpr, without SSIS or SQL Server. This comes from a dry run, which runs no task.`,
    runnable < total && grid(["What stops the rest", "Packages"], Object.entries(blockers), cause),
    lacking.length > 0 && element("p", {}, `Before a run, the packages need ${lacking.join("; ")}. `, code("ssisexpr setup FOLDER"), " looks for them."),
    data.unreadable.length > 0 && section("Files that cannot be read", list(data.unreadable, (each) => each.problem)),
  );
}

function findingsCard() {
  const groups = [...Map.groupBy(allFindings, (each) => `${each.severity} ${each.code}`).values()];
  groups.sort((a, b) => a[0].severity.localeCompare(b[0].severity) || b.length - a.length);
  const place = ({ holder, message }) => [
    packageLink(holder.package),
    holder.parent && [" › ", link(addressOf(holder), labelOf(holder))],
    small(message),
  ];
  const draw = (own) => {
    const [{ severity, code: name, message }] = own;
    const title = element("summary", {}, element("span", { class: `tag ${severity}` }, severity), ` ${name} `, small(own.length > 1 ? `such as: ${message}` : message));
    return [element("details", {}, title, list(own, place)), element("span", { class: "number" }, `${own.length}`)];
  };
  return card("Findings", "An error would fail in SSIS too. A warning is a risk, such as rows that go nowhere.", grid(["Finding", "Places"], groups, draw));
}

function graphCard(width) {
  const key = [["source", "Only read"], ["between", "Written, and feeds others"], ["end", "Written, and feeds no other"]];
  const unseen = new Map();
  for (const pack of data.packages) pack.not_followed.forEach((what) => addTo(unseen, what, pack));
  const isGrouped = families.length > 0;
  const help = isGrouped
    ? `The ${linkedStores.length.toLocaleString("en")} tables and files are grouped by database and by how their names start. Click a group to open it. `
    : "Click a table to see only its upstream and downstream lineage. ";
  return wide(
    card(
      "How data moves",
      [help, link("#tab=tables", "Open the whole graph →")],
      element("div", { class: "preview", tabindex: "0" }, drawTables(isGrouped ? familyLinks() : dataLinks, width, families)),
      element("p", { class: "faint" }, key.map(([stage, words]) => element("span", { class: `key ${stage}` }, words))),
      unseen.size > 0 &&
        element(
          "details",
          {},
          element("summary", {}, `The graph may be missing the effects of ${counted(unseen.size, "piece")} of code that cannot be read`),
          element("p", {}, code("--schema"), " supplies the scripts of procedures and views, so that they can be traced."),
          list([...unseen], ([what, packs]) => [what, " ", element("small", {}, "in ", few(packs, packageLink))]),
        ),
    ),
  );
}

function orderCard() {
  const [rows, expanded] = [[], new Set()];
  const stack = data.summary.order.map((file, at) => ({ pack: packageInFile.get(file), number: at + 1, depth: 0 })).reverse();
  while (stack.length > 0) {
    const { pack, depth } = rows[rows.push(stack.pop()) - 1];
    const calls = expanded.has(pack) ? [] : pack.calls.filter((call) => !call.disabled && packageInFile.has(call.file));
    expanded.add(pack);
    stack.push(...calls.map((call) => ({ pack: packageInFile.get(call.file), depth: depth + 1 })).reverse());
  }
  const draw = ({ pack, number, depth }) => {
    const name = element("div", { class: "nested" }, depth > 0 && "↳\u00a0", packageLink(pack));
    name.style.setProperty("--depth", Math.min(depth, 8));
    const stores = (access) => [...new Set((touchesAt.get(pack) || []).filter((each) => each.access === access).map((each) => each.store))];
    const causes = [...new Set(pack.blockers.map((each) => each.cause))];
    const state = pack.runnable ? element("span", { class: "tag good" }, "yes") : element("div", { class: "causes" }, element("span", { class: "tag warning" }, "no"), " ", small(causes.join("; ")));
    return [number && `${number}`, name, few(stores("reads"), storeLink), few(stores("writes"), storeLink), state];
  };
  return wide(
    card(
      "Order of loading",
      "A package that fills a table comes before one that reads it. The packages that it calls are listed below it.",
      grid(["", "Package", "Reads", "Writes", "Can run"], rows, draw, 20),
      data.summary.notes.map((note) => element("p", { class: "faint" }, note)),
    ),
  );
}

function inventoryCard(title, counts) {
  const most = Math.max(...Object.values(counts));
  return card(title, "", grid(["Kind", "Count"], Object.entries(counts), ([kind, count]) => [kind, bar(count, most)]));
}

function serversCard() {
  const draw = (server) => {
    const own = datasets.filter((store) => store.server === server);
    if (own.length === 0) return [server, element("span", { class: "faint" }, "No table use was found"), "", ""];
    const databases = [...new Set(own.map((store) => store.database))];
    return [server, few(databases, (name) => name, 8), `${own.length}`, `${new Set(own.flatMap((store) => usersOf(store))).size}`];
  };
  const twins = [...Map.groupBy(datasets, (store) => `${store.database}.${store.short}`.toLowerCase()).values()].filter(
    (own) => own.length > 1 && own[0].kind === "table",
  );
  const note = twins.length > 0 && [
    `Tables are told apart by server, and ${counted(twins.length, "name")} ${twins.length === 1 ? "is" : "are"} on more than one. If two names refer to the same server, give `,
    code("--same-server A=B"),
    ".",
  ];
  return wide(card("Servers", note, grid(["Server", "Databases", "Tables", "Packages"], data.summary.servers, draw)));
}

function datasetsCard(title, kind, headings, cells) {
  const draw = (store) => [storeLink(store, true), cells(store), ...["writes", "reads"].map((access) => few(usersOf(store, access), packageLink, 2))];
  const own = datasets.filter((store) => store.kind === kind).sort((a, b) => usersOf(b).length - usersOf(a).length);
  return own.length > 0 && wide(card(title, own.length > SHOWN_AT_FIRST + 3 && "The most widely used come first.", grid([...headings, "Written by", "Read by"], own, draw)));
}

function overviewOf(width) {
  const declarations = data.projects.map(declarationSections);
  return [
    element("h1", { class: "wide" }, document.title),
    tiles(),
    runnableCard(),
    findingsCard(),
    graphCard(width),
    orderCard(),
    inventoryCard("Tasks", data.summary.tasks),
    inventoryCard("Components of data flows", data.summary.components),
    serversCard(),
    datasetsCard("Tables", "table", ["Table", "Database"], homeOf),
    datasetsCard("Files", "file", ["File", "Saved path"], (store) => store.location),
    datasetsCard("Other sources and destinations", "other", ["Component", "Connection"], (store) => store.database),
    declarations.length > 0 && wide(card("Shared by the packages", "", element("details", {}, element("summary", {}, "The projects' parameters and connections"), declarations))),
  ];
}
