// The list of cases, and the chosen one. The address holds the choice, as #case=NUMBER. All text goes in as text.

const byId = id => document.getElementById(id);
const { report, summary, scenes, views, edges, elevation } = JSON.parse(byId("data").textContent);
const sceneView = new SceneView(byId("view"), edges, elevation);
const links = report.cases.map(addCase);
let chosen = 0;

function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function verdictOf(item) {
  return item.passed === null ? "" : item.passed ? "pass" : "fail";
}

function addCase(item, index) {
  const link = add(add(byId("cases"), "li"), "a", "", { href: `#case=${index + 1}` });
  const facts = [item.reply, item.group, item.time === null ? "" : `at ${item.time.toFixed(1)} s`];
  add(link, "span", verdictOf(item), { className: verdictOf(item) });
  add(link, "span", item.text);
  add(link, "small", facts.filter(Boolean).join(" · "));
  return link;
}

function showSummary() {
  document.title = byId("title").textContent = `Replay of ${report.bag}${report.partial ? " (partial)" : ""}`;
  const passed = report.scores.passed;
  const count = passed ? `${passed.count} of ${passed.total} cases passed` : "No case has an expectation";
  byId("headline").textContent = `${count}. All scores`;
  for (const note of report.notes) add(byId("notes"), "li", note);
  for (const cells of summary) {
    const row = add(byId("summary"), "tr");
    for (const cell of cells) add(row, "td", cell);
  }
}

function listed() {
  return links.filter(link => !link.parentElement.hidden);
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  report.cases.forEach((item, index) => {
    const text = [item.text, item.reply, item.group, item.status, ...(item.expected.answer ?? [])].join(" ");
    const fits = words.every(word => text.toLowerCase().includes(word));
    links[index].parentElement.hidden = !fits || (byId("failures").checked && item.passed !== false);
  });
  byId("count").textContent = `${listed().length} of ${links.length} cases`;
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
}

// The listed case that comes before or after the chosen one.
function neighbour(direction) {
  for (let index = chosen + direction; links[index]; index += direction) {
    if (!links[index].parentElement.hidden) return links[index];
  }
  return null;
}

function factsOf(item, view) {
  const later = scenes[view.scene]?.time > view.time ? `; the points are from ${scenes[view.scene].time.toFixed(1)} s` : "";
  const status = item.status.replace("_", " "), evidence = item.evidence?.map(each => each.label).join(", ");
  return {
    Result: item.reply.startsWith(status) ? item.reply : `${status}: ${item.reply}`,
    Message: item.message,
    Accepted: item.expected.answer?.join(" | "),
    Evidence: item.evidence && (evidence || "none: the answer rests on no object"),
    Group: item.group,
    Asked: `at ${view.time.toFixed(1)} s, answered in ${Math.round(item.latency_ms)} ms${later}`,
  };
}

function showBoxes(boxes) {
  byId("boxes").replaceChildren();
  byId("box-table").hidden = !boxes.length;
  for (const item of boxes) {
    const name = item.rank ? `${item.rank}. ${item.label}` : item.label;
    const marks = [item.scored && "scored", item.role === "refused" && "refused"].filter(Boolean).join(", ");
    item.caption = [name, item.score?.toFixed(2), marks && `(${marks})`].filter(Boolean).join(" ");
    const row = add(byId("boxes"), "tr");
    const button = add(add(row, "td"), "button", "", { title: "Show this box", onclick: () => sceneView.frame([item]) });
    add(button, "span", "", { className: "swatch" }).style.background = ROLE_COLOURS[item.role];
    button.append(name);
    add(row, "td", item.score?.toFixed(2) ?? "");
    add(row, "td", item.iou?.toFixed(2) ?? "");
    add(row, "td", item.scored ? `${item.role}, scored` : item.role);
  }
}

function showCase() {
  const wanted = Number(new URLSearchParams(location.hash.slice(1)).get("case")) - 1;
  const firstFailure = Math.max(report.cases.findIndex(item => item.passed === false), 0);
  links[chosen].removeAttribute("aria-current");
  chosen = links[wanted] ? wanted : firstFailure;
  links[chosen].setAttribute("aria-current", "true");

  const item = report.cases[chosen], view = views[chosen];
  if (item.passed !== false) byId("failures").checked = false;
  filter();
  Object.assign(byId("verdict"), { textContent: verdictOf(item), className: verdictOf(item) });
  byId("request").textContent = item.text;
  byId("why").textContent = view.why;
  byId("facts").replaceChildren();
  for (const [name, value] of Object.entries(factsOf(item, view)).filter(([, value]) => value)) {
    add(byId("facts"), "dt", name);
    add(byId("facts"), "dd", value);
  }
  byId("case-notes").replaceChildren();
  for (const note of item.notes ?? []) {
    if (!report.notes.includes(note)) add(byId("case-notes"), "li", note);
  }
  showBoxes(view.boxes);
  sceneView.show(scenes[view.scene], view.boxes, view.azimuth);
  // Beside the case, the list scrolls by itself. Below it, scrolling to the list would hide the case.
  if (byId("cases").scrollHeight > byId("cases").clientHeight) links[chosen].scrollIntoView({ block: "nearest" });
}

function go(link) {
  link?.focus({ preventScroll: true });
  link?.click();
}

window.onhashchange = showCase;
byId("cases").onclick = () => byId("case").scrollIntoView();
byId("search").oninput = byId("failures").onchange = filter;
byId("previous").onclick = () => neighbour(-1).click();
byId("next").onclick = () => neighbour(1).click();
byId("frame-room").onclick = () => sceneView.frame([]);
byId("frame-boxes").onclick = () => sceneView.frame(sceneView.boxes.filter(item => item.framed));
byId("cutaway").onchange = event => {
  sceneView.cutsAway = event.target.checked;
  sceneView.redraw();
};
document.onkeydown = event => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = event.target === byId("search")
    ? { Enter: () => go(listed()[0]), ArrowDown: () => go(listed()[0]) }[event.key]
    : { "/": () => byId("search").focus(), ArrowUp: () => go(neighbour(-1)), ArrowDown: () => go(neighbour(1)) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
};

showSummary();
byId("failures").checked = true;
showCase();
