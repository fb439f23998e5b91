// @ts-check
/// <reference lib="dom" />
// Draws a report. Only the lines in view exist as elements, so a shader's size hardly matters.
// Whatever comes from the shader is set as `textContent`, or drawn on a canvas.

/**
 * @typedef {"spill" | "reload" | "copy"} Kind
 * @typedef {{text: string, at: [number, number] | null, wanted: number[], why: {kind: Kind, text: string} | null}} Row
 * @typedef {{name: string, row: number, frequency: number, divergent: boolean, successors: number[]}} Block
 * @typedef {[file: number, register: number, start: number, end: number, label: number]} Span
 * @typedef {{text: string, row: number, style: string, place?: string}} Line
 * @typedef {{
 *   title: string, summary: string, files: {prefix: string, noun: string, limit: number}[],
 *   steps: [number, number][], sources: {path: string, lines: string[]}[], blocks: Block[], rows: Row[],
 *   peak: number, sass: [string, number][], labels: string[], spans: Span[]
 * }} Data
 * @typedef {(pen: CanvasRenderingContext2D, x: (row: number) => number, width: number, height: number) => void} Painter
 */

const LINE_HEIGHT = 17;
/** Room for the labels on the left of each chart. */
const MARGIN = 64;
const LEAST_ROWS = 16;
const KINDS = { spill: "#b3261e", reload: "#d98200", copy: "#6f42c1" };

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const view = { file: 0, first: 0, count: data.rows.length, selected: data.peak };

/** @param {number} row */
const placeOf = (row) => data.rows[row]?.at?.join(":");
/** @param {number} row */
const blockOf = (row) => data.blocks.findLast((block) => block.row <= row) ?? data.blocks[0];
/** @param {number} frequency */
const times = (frequency) => `×${Number(frequency.toPrecision(2))}`;

/** A scrolling list of lines, each of which leads to a row. */
class List {
  /** @param {string} id @param {Line[]} lines */
  constructor(id, lines) {
    this.box = byId(id);
    this.lines = lines;
    this.inner = this.box.appendChild(document.createElement("div"));
    this.inner.className = "lines";
    this.inner.style.height = `${lines.length * LINE_HEIGHT}px`;
    this.box.addEventListener("scroll", () => this.draw());
    this.box.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      select(view.selected + step);
    });
  }

  /** @param {Line} line */
  isSelected(line) {
    if (line.place) return line.place === placeOf(view.selected);
    return line.row === view.selected && line.style !== "heading";
  }

  draw() {
    const first = Math.floor(this.box.scrollTop / LINE_HEIGHT);
    const shown = this.lines.slice(first, first + this.box.clientHeight / LINE_HEIGHT + 2);
    const place = placeOf(view.selected);
    this.inner.style.paddingTop = `${first * LINE_HEIGHT}px`;
    this.inner.replaceChildren(...shown.map((line) => {
      const element = document.createElement("div");
      const isRelated = place && line.style !== "heading" && placeOf(line.row) === place;
      element.textContent = line.text;
      element.className = `${line.style} ${this.isSelected(line) ? "selected" : isRelated ? "related" : ""}`;
      element.title = (!line.place && data.rows[line.row]?.why?.text) || "";
      element.onclick = () => line.row >= 0 && select(line.row, this);
      return element;
    }));
  }

  reveal() {
    const top = this.lines.findIndex((line) => this.isSelected(line)) * LINE_HEIGHT;
    const { scrollTop, clientHeight } = this.box;
    if (top >= 0 && (top < scrollTop || top + LINE_HEIGHT > scrollTop + clientHeight)) {
      this.box.scrollTop = top - clientHeight / 2;
    }
  }
}

/** @returns {Line[]} */
function sourceLines() {
  /** @type {Map<string | undefined, number>} */
  const firstRows = new Map();
  for (let row = data.rows.length - 1; row >= 0; row--) firstRows.set(placeOf(row), row);
  return data.sources.flatMap(({ path, lines }, file) => {
    const numbered = lines.map((text, index) => {
      const place = `${file}:${index + 1}`;
      return { text: `${String(index + 1).padStart(4)}  ${text}`, row: firstRows.get(place) ?? -1, style: "", place };
    });
    return lines.length ? [{ text: path, row: -1, style: "heading" }, ...numbered] : [];
  });
}

/** @returns {Line[]} */
function irLines() {
  const starts = new Map(data.blocks.map((block) => [block.row, block]));
  return data.rows.flatMap(({ text, why }, row) => {
    const block = starts.get(row);
    const line = { text: `  ${text}`, row, style: why?.kind ?? "" };
    if (!block) return [line];
    const heading = `${block.name}  ${times(block.frequency)}${block.divergent ? ", divergent" : ""}`;
    return [{ text: heading, row, style: "heading" }, line];
  });
}

/** What the charts need of one register file. @param {number} file */
function describeFile(file) {
  const spans = data.spans.filter((span) => span[0] === file);
  const changes = new Int32Array(data.rows.length + 1);
  for (const [, , start, end] of spans) {
    changes[start]++;
    changes[end]--;
  }
  let held = 0;
  return {
    spans,
    used: data.rows.map((_, row) => held += changes[row]),
    wanted: data.rows.map((row) => row.wanted[file]),
    registers: spans.reduce((most, span) => Math.max(most, span[1] + 1), 1),
  };
}
const files = data.files.map((_, file) => describeFile(file));

/** @type {Painter} */
function paintPressure(pen, x, width, height) {
  const { used, wanted } = files[view.file];
  const { limit } = data.files[view.file];
  const top = wanted.reduce((a, b) => Math.max(a, b), limit) * 1.12 + 1;
  /** @param {number} count */
  const y = (count) => (height - 6) * (1 - count / top);
  for (const [counts, colour] of /** @type {const} */ ([[wanted, "#f3b9b4"], [used, "#8fb8ea"]])) {
    pen.fillStyle = colour;
    for (let pixel = MARGIN; pixel < width; pixel++) {
      const first = rowAt(pixel, width);
      const most = counts.slice(first, Math.max(first + 1, rowAt(pixel + 1, width))).reduce((a, b) => Math.max(a, b), 0);
      pen.fillRect(pixel, y(most), 1, y(0) - y(most));
    }
  }
  let lastLabel = height;
  for (const [count, warps] of view.file === 0 ? data.steps : []) {
    pen.fillStyle = "#56616d55";
    pen.fillRect(MARGIN, y(count), width, 1);
    if (lastLabel - y(count) < 11 || y(count) < 6) continue;
    lastLabel = y(count);
    pen.fillStyle = "#56616d";
    pen.fillText(`${warps} warps`, 2, lastLabel);
  }
  pen.fillStyle = KINDS.spill;
  pen.fillRect(MARGIN, y(limit), width, 1);
  pen.fillText(`budget ${limit}; blue is in registers, red is spilled`, MARGIN + 4, Math.max(6, y(limit) - 7));
  for (let row = Math.floor(view.first); row < view.first + view.count; row++) {
    const kind = data.rows[row]?.why?.kind;
    if (!kind || x(row) < MARGIN) continue;
    pen.fillStyle = KINDS[kind];
    pen.fillRect(x(row), height - 6 + 2 * Object.keys(KINDS).indexOf(kind), Math.max(1, x(row + 1) - x(row)), 2);
  }
}

/** @type {Painter} */
function paintMap(pen, x, width, height) {
  const { spans, registers } = files[view.file];
  const lane = height / registers;
  for (const [, register, start, end, label] of spans) {
    const [left, right] = [Math.max(MARGIN, x(start)), Math.min(width, x(end))];
    if (right <= left) continue;
    pen.fillStyle = `hsl(${label * 137.5 % 360} 55% 72%)`;
    pen.fillRect(left, register * lane, Math.max(0.5, right - left - 0.5), lane > 3 ? lane - 1 : lane);
    if (lane < 10 || right - left < 7 * data.labels[label].length) continue;
    pen.fillStyle = "#1d232a";
    pen.fillText(data.labels[label], left + 2, (register + 0.5) * lane);
  }
  pen.fillStyle = "#56616d";
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(13 / lane)));
  for (let register = 0; register < registers; register += stride) {
    pen.fillText(data.files[view.file].prefix + register, 2, Math.max(6, (register + 0.5) * lane));
  }
}

/** Blocks along the program. Jumps forward arch above them, and jumps back below. @type {Painter} */
function paintGraph(pen, x, width, height) {
  const [middle, half] = [height / 2, 9];
  const hottest = data.blocks.reduce((most, block) => Math.max(most, block.frequency), 2);
  data.blocks.forEach((block, index) => {
    const end = x(data.blocks[index + 1]?.row ?? data.rows.length);
    for (const next of block.successors.filter((next) => next !== index + 1)) {
      const [to, side] = [x(data.blocks[next].row), next > index ? -1 : 1];
      const rise = half + (middle - half) * Math.min(1.2, 0.4 + 3 * Math.abs(to - end) / width);
      pen.strokeStyle = side > 0 ? KINDS.spill : "#56616d";
      pen.beginPath();
      pen.moveTo(end, middle + side * half);
      pen.bezierCurveTo(end, middle + side * rise, to, middle + side * rise, to, middle + side * half);
      pen.stroke();
    }
    const [left, right] = [Math.max(MARGIN, x(block.row)), Math.min(width, end)];
    if (right <= left) return;
    const heat = Math.max(0, Math.log(block.frequency) / Math.log(hottest));
    pen.fillStyle = `hsl(${50 - 35 * heat} 90% ${84 - 20 * heat}%)`;
    pen.fillRect(left, middle - half, Math.max(0.5, right - left - 1), 2 * half);
    const labels = [`${block.name} ${times(block.frequency)}`, times(block.frequency)];
    pen.fillStyle = "#1d232a";
    pen.fillText(labels.find((label) => 7 * label.length < right - left) ?? "", left + 3, middle);
  });
  pen.clearRect(0, 0, MARGIN, height);
  pen.fillStyle = "#56616d";
  pen.fillText("blocks", 2, middle);
}

/** @param {number} pixel @param {number} width */
function rowAt(pixel, width) {
  const row = Math.floor(view.first + (pixel - MARGIN) / (width - MARGIN) * view.count);
  return Math.max(0, Math.min(data.rows.length - 1, row));
}

const charts = Object.entries({ pressure: paintPressure, map: paintMap, graph: paintGraph })
  .map(([id, paint]) => ({ canvas: /** @type {HTMLCanvasElement} */ (byId(id)), paint }));

function drawCharts() {
  for (const { canvas, paint } of charts) {
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    [pen.font, pen.textBaseline] = ["11px system-ui, sans-serif", "middle"];
    /** @param {number} row */
    const x = (row) => MARGIN + (row - view.first) / view.count * (width - MARGIN);
    paint(pen, x, width, height);
    pen.fillStyle = "#1d232a";
    if (x(view.selected + 0.5) >= MARGIN) pen.fillRect(x(view.selected + 0.5), 0, 1, height);
  }
}

/** Shows `count` rows from `first` on, as far as there are any. @param {number} first @param {number} count */
function showRows(first, count) {
  view.count = Math.min(data.rows.length, Math.max(LEAST_ROWS, count));
  view.first = Math.max(0, Math.min(data.rows.length - view.count, first));
  drawCharts();
}

/** What is under the pointer. @param {HTMLCanvasElement} canvas @param {MouseEvent} event */
function describePoint(canvas, event) {
  const row = rowAt(event.offsetX, canvas.clientWidth);
  const { spans, registers, used, wanted } = files[view.file];
  if (canvas.id === "graph") return `${blockOf(row).name} runs ${times(blockOf(row).frequency)}`;
  if (canvas.id === "pressure") return `${wanted[row]} live, ${used[row]} in registers`;
  const register = Math.floor(event.offsetY / canvas.clientHeight * registers);
  const span = spans.find((span) => span[1] === register && span[2] <= row && row < span[3]);
  return `${data.files[view.file].prefix}${register} ${span ? `holds ${data.labels[span[4]]}` : "is free"}`;
}

/** @param {HTMLCanvasElement} canvas */
function listen(canvas) {
  let dragged = 0;
  canvas.onpointerdown = () => dragged = 0;
  canvas.onpointermove = (event) => {
    byId("hover").textContent = describePoint(canvas, event);
    if (!event.buttons) return;
    dragged += Math.abs(event.movementX);
    showRows(view.first - event.movementX / (canvas.clientWidth - MARGIN) * view.count, view.count);
  };
  canvas.onclick = (event) => dragged < 4 && select(rowAt(event.offsetX, canvas.clientWidth));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const share = (event.offsetX - MARGIN) / (canvas.clientWidth - MARGIN);
    const count = Math.max(LEAST_ROWS, view.count * 1.3 ** Math.sign(event.deltaY));
    showRows(view.first + share * (view.count - count), count);
  }, { passive: false });
}

/** @param {number} row @param {List} [clicked] The list that must not scroll. */
function select(row, clicked) {
  view.selected = Math.max(0, Math.min(data.rows.length - 1, row));
  const { why, text, wanted } = data.rows[view.selected];
  const { name, frequency } = blockOf(view.selected);
  const context = `In ${name} (${times(frequency)}), with ${wanted[view.file]} ${data.files[view.file].noun}s live.`;
  byId("why").textContent = `${why?.text ?? `${text}.`} ${context}`;
  byId("why").className = why?.kind ?? "";
  for (const list of lists) {
    if (list !== clicked) list.reveal();
    list.draw();
  }
  const isInView = view.first <= view.selected && view.selected < view.first + view.count;
  showRows(isInView ? view.first : view.selected - view.count / 2, view.count);
}

/** @param {number} file */
function showFile(file) {
  view.file = file;
  Array.from(byId("files").children).forEach((button, at) => button.setAttribute("aria-pressed", `${at === file}`));
  select(view.selected);
}

const lists = [
  new List("source", sourceLines()),
  new List("ir", irLines()),
  new List("sass", data.sass.map(([text, row]) => ({ text, row, style: data.rows[row].why?.kind ?? "" }))),
];
document.title = `${data.title} – sassafras`;
document.querySelector("main")?.classList.toggle("no-source", lists[0].lines.length === 0);
byId("summary").textContent = data.summary;
data.files.forEach(({ prefix, noun }, file) => {
  const button = byId("files").appendChild(document.createElement("button"));
  [button.textContent, button.title, button.onclick] = [prefix, `${noun}s`, () => showFile(file)];
});
for (const kind of Object.keys(KINDS)) {
  const rows = data.rows.flatMap(({ why }, row) => why?.kind === kind ? [row] : []);
  byId(kind).toggleAttribute("disabled", rows.length === 0);
  byId(kind).className = rows.length ? kind : "";
  byId(kind).onclick = () => select(rows.find((row) => row > view.selected) ?? rows[0]);
}
byId("peak").onclick = () => select(data.peak);
byId("all").onclick = () => showRows(0, data.rows.length);
charts.forEach(({ canvas }) => listen(canvas));
addEventListener("resize", () => select(view.selected));
showFile(0);
