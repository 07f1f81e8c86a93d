// Draws one trial: its page, its scanpath and its timeline. A user's text only ever becomes a text node.
"use strict";

const OFF_TEXT = "#525c6b";
const ruler = document.createElement("canvas").getContext("2d");

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  node.textContent = text;
  return parent.appendChild(node);
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const quantile = (values, share) => values.slice().sort((a, b) => a - b)[Math.floor(share * (values.length - 1))];

function colourOf(fixation, colours) {
  if (fixation.line) return colours[(fixation.line - 1) % colours.length];
  return fixation.confidence >= 0 ? OFF_TEXT : colours[0]; // correction put it on no line, or never saw it
}

// The font size at which each word fills its box, but none larger than is usual on the page.
function fontSizes(page, family) {
  ruler.font = `100px ${family}`;
  const fits = page.box.map(([left, top, right, bottom], at) =>
    Math.min((100 * (right - left)) / ruler.measureText(`${page.word[at]} `).width, 0.8 * (bottom - top)),
  );
  const usual = quantile(fits.filter((size, at) => size > 0 && page.word[at]), 0.25) ?? 0;
  return fits.map((size) => Math.min(usual, 1.15 * size));
}

function drawBoxes(svg, page, heat) {
  page.box.forEach(([left, top, right, bottom], at) => {
    if (!(right > left && bottom > top)) return;
    const fill = heat ? `rgba(245, 166, 35, ${Math.min(heat.times[at] / heat.full, 1)})` : "none";
    const box = add(svg, "rect", { x: left, y: top, width: right - left, height: bottom - top, fill });
    if (heat) add(box, "title", {}, `${page.word[at]}: ${Math.round(heat.times[at])} ms`);
  });
}

function drawWords(svg, page) {
  const family = page.fixed_width ? "Menlo, Consolas, 'DejaVu Sans Mono', monospace" : "Arial, sans-serif";
  page.sizes ??= fontSizes(page, family);
  const group = add(svg, "g", { "font-family": family, direction: page.right_to_left ? "rtl" : "ltr" });
  page.box.forEach(([left, top, right, bottom], at) => {
    if (!(page.sizes[at] > 0)) return;
    add(group, "text", { x: (left + right) / 2, y: (top + bottom) / 2, "font-size": page.sizes[at] }, page.word[at]);
  });
}

// Each line's number in its colour, which is the key to the colours of the fixations.
function drawLineNumbers(svg, trial, fixations, colours) {
  for (const [line, one] of new Map(fixations.filter((one) => one.line).map((one) => [one.line, one]))) {
    const place = { x: trial.left + 0.2 * trial.unit, y: one.correctedY, "font-size": 0.3 * trial.unit, class: "line" };
    add(svg, "text", place, line).style.fill = colourOf(one, colours);
  }
}

function drawSaccade(group, trial, from, to, { colour, lost }) {
  const [across, down] = [to.x - from.x, to.y - from.y];
  const sweep = Math.abs(across) > 0.4 * (trial.right - trial.left);
  // Fixations that were put on their words are level, so only an arc can show a regression.
  const rise = trial.on_words && !down ? Math.sign(across) * Math.min(Math.abs(across) / 3, trial.unit / 2) : 0;
  const d = `M${from.x} ${from.y}q${across / 2} ${down / 2 - rise} ${across} ${down}`;
  add(group, "path", { d, stroke: colour, class: lost ? "lost" : sweep ? "sweep" : "" });
}

function drawScanpath(svg, trial, fixations, step, study) {
  const inset = trial.unit / 6;
  const level = (y) => clamp(y, trial.top + inset, trial.bottom - inset);
  let last = null;
  drawLineNumbers(svg, trial, fixations, study.colours);
  fixations.forEach((fixation, at) => {
    if (Number.isNaN(fixation.x + fixation.y)) return;
    const point = { x: clamp(fixation.x, trial.left + inset, trial.right - inset), y: level(fixation.y) };
    const group = add(svg, "g", { class: step !== null && at > step ? "later" : "" });
    const colour = colourOf(fixation, study.colours);
    if (last) drawSaccade(group, trial, last, point, { colour, lost: fixation.gap > study.longest_saccade });
    if (fixation.y !== fixation.recordedY) {
      add(group, "path", { d: `M${point.x} ${point.y}V${level(fixation.recordedY)}`, class: "shift" });
    }
    const off = (!fixation.word && trial.off_text !== null) || point.x !== fixation.x || point.y !== fixation.y;
    const r = 0.17 * trial.unit * Math.sqrt(clamp(fixation.duration, 20, 3000) / 250);
    const kind = `${off ? "off" : ""} ${at === step ? "current" : ""}`;
    add(group, "circle", { cx: point.x, cy: point.y, r, fill: colour, stroke: colour, class: kind, "data-step": at });
    last = point;
  });
}

// Time runs to the right and the text downward, so steady reading is a slope and lost data is a gap.
function drawTimeline(svg, page, fixations, step, study) {
  const { width, height } = svg.getBoundingClientRect();
  const [left, top, foot] = [80, 10, height - 32];
  const total = fixations.reduce((sum, fixation) => sum + fixation.gap + fixation.duration, 0) || 1;
  const scale = Math.max(width - left - 16, 1) / total;
  const byWord = fixations.some((fixation) => fixation.word);
  const range = byWord ? Math.max(page.word.length - 1, 1) : largest(fixations.map((one) => one.duration)) || 1;
  let x = left;
  fixations.forEach((fixation, at) => {
    const [gap, length] = [fixation.gap * scale, Math.max(fixation.duration * scale, 0)];
    if (fixation.gap > study.longest_saccade) add(svg, "rect", { x, y: 0, width: gap, height: foot + 16, fill: "#f6c9c4" });
    x += gap;
    const share = byWord ? (fixation.word - 1) / range : 1 - fixation.duration / range;
    const off = byWord && !fixation.word;
    const fill = off ? OFF_TEXT : colourOf(fixation, study.colours);
    const column = { x, y: 0, width: length, height, fill: at === step ? "#0003" : "transparent", "data-step": at };
    add(svg, "rect", { x, y: (off ? foot + 12 : top + share * (foot - top)) - 2, width: length, height: 4, fill });
    add(svg, "rect", column);
    x += length;
  });
  const labels = byWord ? ["first word", "last word", "off the text"] : [`${Math.round(range)} ms`, "0 ms"];
  labels.forEach((label, at) => add(svg, "text", { x: 12, y: [top, foot, foot + 12][at] + 4 }, label));
  add(svg, "text", { x: left, y: height - 4 }, "0 s");
  add(svg, "text", { x, y: height - 4, "text-anchor": "end" }, `${(total / 1000).toFixed(1)} s`);
}
