// The page is complete without this script, which adds filtering, sorting and saving figures.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
function drawn(tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}
const ends = (edge) => edge.dataset.ends.split(" ");
const DPI = 300, MOST_PIXELS = 8000;
const count = (number) => number.toLocaleString("en");
const plain = (text) => text.normalize("NFKC").replace(/\s+/g, " ").trim().toLowerCase();

// The controls hold the whole state, so what the browser restores after Back is what applies.
const sliders = all(".sliders input").map((input) => ({ input, of: JSON.parse(input.dataset.edges) }));
const chooser = document.querySelector(".choice select"), picture = document.querySelector("#network svg");
const names = new Set(all("option", chooser).slice(1).map((option) => plain(option.text)));
const passes = (edge) => sliders.every(({ input, of }) => (of[edge.dataset.ends] ?? 0) >= input.valueAsNumber);
const touches = (edge) => !chooser.value || ends(edge).includes(chooser.value);
const setting = (input) => input.valueAsNumber.toFixed(input.step.length - 2);

// What the sliders and the chosen node ask of an edge, in words.
function conditions() {
  const moved = sliders.filter(({ input }) => input.valueAsNumber > 0);
  const least = moved.map(({ input }) => `${input.dataset.label} ≥ ${setting(input)}`).join(", ");
  return [chooser.value && `edges of ${chooser.selectedOptions[0].text}`, least && `${least}, after rounding`];
}
const statement = (share, reasons) => (reasons.some(Boolean) ? `${share}: ${reasons.filter(Boolean).join("; ")}` : "");

function filterNetwork() {
  const lines = all(".edge"), kept = lines.filter(passes).filter(touches), chosen = chooser.value;
  const near = new Set([chosen, ...kept.flatMap(ends)]);
  for (const line of lines) {
    line.style.display = passes(line) ? "" : "none";
    line.classList.toggle("faded", !touches(line));
  }
  for (const node of all(".node")) {
    if (node.role) node.ariaPressed = node.dataset.node === chosen;
    node.classList.toggle("faded", chosen !== "" && !near.has(node.dataset.node));
  }
  picture.querySelector(".halo")?.remove();
  if (chosen) encircle(picture.getElementById(`node-${chosen}`));
  for (const { input } of sliders) input.labels[0].querySelector("b").textContent = setting(input);
  const share = `${count(kept.length)} of ${count(lines.length)} edges`, said = statement(share, conditions());
  document.querySelector("#network .filtered").textContent = said && `Showing ${said}.`;
  document.querySelector(".choice output").value = chosen ? `${share}. Escape shows all nodes again.` : said ? share : "Or click a node.";
  document.querySelector(".choice .reset").hidden = !said;
  all("#edges .table").forEach(filterTable);
}

function encircle(node) {
  const { x, y, width, height } = node.querySelector("path").getBBox();
  const halo = { class: "halo", cx: x + width / 2, cy: y + height / 2, r: width / 2 + 2.8, fill: "none", stroke: "#000", "stroke-width": 1.6 };
  node.append(drawn("circle", halo));
}

function choose(node) {
  chooser.value = node === chooser.value ? "" : node;
  filterNetwork();
}

// A whole name or cell finds only itself, so V1 is not V10. Other text finds the cells that contain it.
function filterTable(table) {
  const typed = table.querySelector("input").value.trim(), wanted = plain(typed), rows = all("tbody tr", table);
  const items = (cell) => (cell.matches(".list") ? plain(cell.textContent).split(", ") : [plain(cell.textContent)]);
  const texts = rows.map((row) => (wanted ? all("td:not(.number)", row).flatMap(items) : []));
  const whole = names.has(wanted) || texts.some((cells) => cells.includes(wanted));
  const found = (text) => (whole ? text === wanted : text.includes(wanted));
  rows.forEach((row, k) => {
    row.hidden = Boolean((wanted && !texts[k].some(found)) || (row.dataset.ends && !(touches(row) && passes(row))));
  });
  const shown = count(rows.filter((row) => !row.hidden).length);
  const share = `${shown} of ${rows.length < table.dataset.total ? "the first " : ""}${count(rows.length)} rows`;
  const reasons = [...(table.closest("#edges") ? conditions() : []), wanted && `${whole ? "matching" : "containing"} “${typed}”`];
  const said = statement(share, reasons), save = table.querySelector(".save");
  table.querySelector("output").value = said;
  table.querySelector(".filtered").textContent = said && `Filtered to ${said}.`;
  table.querySelector(".reset").hidden = !said;
  save.dataset.label ??= save.textContent;
  save.textContent = said ? `Save CSV (${shown} shown)` : save.dataset.label;
}

function reset({ target }) {
  const search = target.parentNode.querySelector("input");
  if (search) search.value = "";
  if (target.closest("#network, #edges")) for (const control of all("#network :is(input, select)")) control.value = control === chooser ? "" : 0;
  refresh();
  (search ?? chooser).focus();
}

function refresh() {
  filterNetwork();
  all("section:not(#edges) .table:has(input)").forEach(filterTable);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => Number(text(row).replace("−", "-").replaceAll(",", ""));
  const order = heading.classList.contains("number")
    ? (a, b) => number(a) - number(b)
    : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
  table.tBodies[0].append(...all("tbody tr", table).sort((a, b) => sign * order(a, b)));
  for (const other of all("th", table)) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

// A table is saved unrounded, with the rows that it shows and in their order. A last column states the filter.
const places = new Map(all("tbody").flatMap((body) => [...body.rows].map((row, k) => [row, k])));
function saveCsv(event) {
  const link = event.currentTarget, table = link.closest(".table"), filter = table.querySelector("output")?.value;
  if (!filter && !table.querySelector("[aria-sort]")) return;
  event.preventDefault();
  const text = new TextDecoder().decode(Uint8Array.from(atob(link.href.split(",")[1]), (byte) => byte.charCodeAt(0)));
  const [head, ...records] = text.match(/(?:"[^"]*"|[^"\r\n])+/g);
  const shown = all("tbody tr:not([hidden])", table).map((row) => records[places.get(row)]);
  const lines = filter
    ? [`${head},filter`, ...shown.map((record) => `${record},"${filter.replaceAll('"', '""')}"`)]
    : [head, ...shown, ...records.slice(shown.length)];
  const name = filter ? link.download.replace(".csv", "_filtered.csv") : link.download;
  download(name, new Blob([`${lines.join("\n")}\n`], { type: "text/csv" }));
}

// A figure is saved as it looks without the style sheet's help, above a line that states its filter.
function source(svg) {
  const copy = svg.cloneNode(true), faded = all(".faded", svg);
  all(".faded", copy).forEach((part, k) => part.setAttribute("opacity", getComputedStyle(faded[k]).opacity));
  for (const edge of all(".edge", copy)) if (edge.style.display === "none") edge.remove();
  const filter = svg.closest("figure").querySelector(".filtered")?.textContent;
  if (filter) addFootnote(copy, filter);
  return new XMLSerializer().serializeToString(copy);
}

function addFootnote(svg, text) {
  const { width, height } = svg.viewBox.baseVal, font = "7.5px 'DejaVu Sans', sans-serif", lines = [""];
  const pen = Object.assign(make("canvas").getContext("2d"), { font });
  for (const word of text.match(/\S{1,24}\s*/gu)) {
    if (pen.measureText(lines.at(-1) + word).width > width - 16) lines.push("");
    lines[lines.length - 1] += word;
  }
  const taller = height + 10 * lines.length + 4;
  svg.prepend(drawn("rect", { width, height: taller, fill: "white" }));
  lines.forEach((textContent, k) => {
    const place = { x: width / 2, y: height + 10 * k + 7, "text-anchor": "middle", style: `font: ${font}` };
    svg.append(Object.assign(drawn("text", place), { textContent }));
  });
  svg.setAttribute("viewBox", `0 0 ${width} ${taller}`);
  svg.setAttribute("height", `${taller}pt`);
}

function download(name, blob) {
  const link = make("a", { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

async function savePng(svg, stem) {
  const image = make("img", { src: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source(svg))}` });
  await image.decode();
  const scale = Math.min(DPI / 96, MOST_PIXELS / Math.max(image.width, image.height));
  const canvas = make("canvas", { width: image.width * scale, height: image.height * scale });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${stem}.png`, blob));
}

function addTools(figure) {
  const svg = figure.querySelector("svg"), { stem } = figure.dataset;
  const width = svg.width.baseVal.value;
  figure.style.setProperty("--width", `${width}px`);
  figure.style.setProperty("--height", `${svg.height.baseVal.value}px`);
  function zoom({ target }) {
    figure.style.setProperty("--zoomed", `${Math.max(width, 2 * svg.clientWidth)}px`);
    target.ariaPressed = figure.classList.toggle("zoomed");
  }
  const saveSvg = () => download(`${stem}.svg`, new Blob([source(svg)], { type: "image/svg+xml" }));
  const tools = make("div", { className: "tools on-screen" });
  tools.append(
    make("button", { textContent: "Zoom", ariaPressed: false, onclick: zoom }),
    make("button", { textContent: "Save SVG", onclick: saveSvg }),
    make("button", { textContent: "Save PNG", onclick: () => savePng(svg, stem) }),
  );
  figure.querySelector("figcaption").before(tools);
}

document.body.classList.add("live");
all("figure").forEach(addTools);
for (const { id, firstElementChild: heading } of all("section:not(#notices)")) {
  document.querySelector("nav").append(make("a", { href: `#${id}`, textContent: heading.textContent }));
}
for (const heading of all("th")) {
  const button = make("button", { onclick: () => sortBy(heading) });
  button.append(...heading.childNodes);
  heading.append(button);
}
for (const search of all(".table input")) search.oninput = () => filterTable(search.closest(".table"));
for (const control of all("#network :is(input, select)")) control.oninput = filterNetwork;
for (const button of all(".reset")) button.onclick = reset;
for (const link of all(".table .save")) link.onclick = saveCsv;
picture.onclick = ({ target }) => choose(target.closest(".node")?.dataset.node ?? "");
document.onkeydown = (event) => {
  const { node } = event.target.dataset;
  if (event.key === "Escape" && !(event.target.type === "search" && event.target.value)) choose("");
  if (!node || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  choose(node);
};
// The browser restores the controls after these events, and does not say so.
onpageshow = onpopstate = () => setTimeout(refresh);
// For browsers whose style sheets cannot open a closed section.
onbeforeprint = () => all("details:not([open])").forEach((part) => Object.assign(part, { open: true, className: "closed" }));
onafterprint = () => all("details.closed").forEach((part) => Object.assign(part, { open: false, className: "" }));
filterNetwork();
