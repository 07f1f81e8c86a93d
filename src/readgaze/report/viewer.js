// The viewer's state and controls. viewer.py writes the data, and viewer_drawing.js draws it.

const $ = (id) => document.getElementById(id);
const study = JSON.parse($("study").textContent);
const packed = $("fixations").textContent;
const RECORD = 24; // bytes per fixation
const trials = study.trials.reader.map((_, index) => {
  const trial = { index };
  for (const name in study.trials) trial[name] = study.trials[name][index];
  return trial;
});
const natural = new Intl.Collator(undefined, { numeric: true }).compare;
const readers = [...new Set(study.trials.reader)].sort(natural);
const readerPlace = new Map(readers.map((reader, at) => [reader, at]));
const byReader = (a, b) => readerPlace.get(a.reader) - readerPlace.get(b.reader) || a.index - b.index;
const ORDERS = { reader: byReader, page: (a, b) => a.sheet - b.sheet || byReader(a, b), worst: (a, b) => a.rank - b.rank };
const ADVICE = { exclude: "Unusable", look: "Look at this", correct: "Correction repairs this" };

let sequence = [];
let trial = null;
let step = null; // the current fixation, or null to show them all
let unsaved = false;

function fixationsOf({ first, size }) {
  const text = atob(packed.slice((first * RECORD * 4) / 3, ((first + size) * RECORD * 4) / 3));
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const data = new DataView(bytes.buffer);
  const corrected = $("corrected").checked;
  return Array.from({ length: size }, (_, row) => {
    const at = row * RECORD;
    return {
      x: data.getFloat32(at, true),
      recordedY: data.getFloat32(at + 4, true),
      correctedY: data.getFloat32(at + 8, true),
      y: data.getFloat32(at + (corrected ? 8 : 4), true),
      duration: data.getFloat32(at + 12, true),
      gap: data.getUint16(at + 16, true),
      word: data.getUint16(at + (corrected ? 20 : 18), true),
      line: data.getUint8(at + 22),
      confidence: (data.getUint8(at + 23) - 1) / 100,
    };
  });
}

// Each word's total time, as a mean over the readers of these trials.
function heatOf(shown, page) {
  const people = new Set(shown.map((one) => one.reader)).size;
  const times = page.word.map(() => 0);
  for (const { word, duration } of shown.flatMap(fixationsOf)) {
    if (word >= 1 && word <= times.length) times[word - 1] += duration / people;
  }
  return { times, people, full: quantile(times, 0.98) || largest(times) || 1 };
}

function currentHeat(page) {
  if ($("heat").value === "none") return null;
  if ($("heat").value === "trial") return heatOf([trial], page);
  page.heats ??= {};
  return (page.heats[$("corrected").checked] ??= heatOf(trials.filter((one) => one.sheet === trial.sheet), page));
}

function pageName({ sheet }) {
  return `${study.pages[sheet].text}, page ${study.pages[sheet].page}`;
}

function note(page, fixations) {
  if (fixations.every((one) => Number.isNaN(one.x))) return "This trial has no positions or words, so only its durations are shown.";
  if (page.schematic) return "The page has no word boxes. This is not the layout that was shown, and fixations are put on their words.";
  if (trial.on_words) return "This trial has no positions, so fixations are put on their words.";
  if (trial.drift === null) return "The page has no word boxes, so the text cannot be shown.";
  if (!$("corrected").checked) return "As recorded. Each fixation has the colour of the line that correction assigns it to.";
  if (study.correction === "applied") return "As corrected. Dotted lines lead to the recorded positions.";
  return "A preview: the study is not corrected until you run readgaze correct. Dotted lines lead to the recorded positions.";
}

function describeTrial(page, fixations, heat) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const name = (text) => Object.assign(document.createElement("bdi"), { textContent: text });
  $("title").replaceChildren(name(trial.reader), " · ", name(page.text), `, page ${page.page} · trial ${trial.trial}`);
  $("figures").textContent = [
    `${trial.size} fixation${trial.size === 1 ? "" : "s"}`,
    trial.drift !== null && `drift ${trial.drift.toFixed(2)} lines`,
    trial.data_loss !== null && `data loss ${percent(trial.data_loss)}`,
    trial.off_text !== null && `off the text ${percent(trial.off_text)}`,
  ].filter(Boolean).join(" · ");
  $("verdict").className = trial.advice ?? "";
  $("verdict").textContent = trial.advice ? `${ADVICE[trial.advice]}: ${trial.reason}` : "Not flagged";
  $("note").textContent = note(page, fixations);
  $("scale").hidden = !heat;
  if (heat) {
    const what = heat.people > 1 ? `mean total time of ${heat.people} readers` : "total time";
    $("scale").textContent = `0 to ${Math.round(heat.full)} ms or more: ${what}`;
  }
  $("exclude").checked = trial.exclude;
  $("save").textContent = `Save exclusions (${trials.filter((one) => one.exclude).length})`;
}

function describeFixation(page, fixations) {
  const one = fixations[step];
  $("fixation").textContent = !one ? "" : [
    `Fixation ${step + 1} of ${fixations.length}`,
    `${Math.round(one.duration)} ms`,
    one.word ? `word ${one.word}, “\u2068${page.word[one.word - 1] ?? ""}\u2069”` : "on no word",
    one.line && `assigned to line ${one.line} with confidence ${one.confidence.toFixed(2)}`,
    one.gap > study.longest_saccade && `after a gap of ${one.gap} ms`,
  ].filter(Boolean).join(" · ");
}

function draw() {
  const page = study.pages[trial.sheet];
  const fixations = fixationsOf(trial);
  const heat = currentHeat(page);
  describeTrial(page, fixations, heat);
  describeFixation(page, fixations);
  const [scene, timeline] = [$("scene"), $("timeline")];
  scene.replaceChildren();
  timeline.replaceChildren();
  scene.setAttribute("viewBox", [trial.left, trial.top, trial.right - trial.left, trial.bottom - trial.top].join(" "));
  drawBoxes(scene, page, heat);
  if ($("path").checked) drawScanpath(scene, trial, fixations, step, study);
  drawWords(scene, page);
  drawTimeline(timeline, page, fixations, step, study);
}

function fillPages(reader) {
  $("page").replaceChildren();
  for (const one of trials.filter((other) => other.reader === reader)) {
    $("page").add(new Option(`${pageName(one)} (trial ${one.trial})${one.advice ? " ⚑" : ""}`, one.index));
  }
}

function show(next) {
  if (!next) return;
  if (next.reader !== trial?.reader) fillPages(next.reader);
  [trial, step] = [next, null];
  const place = sequence.indexOf(trial);
  $("reader").value = readerPlace.get(trial.reader);
  $("page").value = trial.index;
  $("position").textContent = `${(place + 1).toLocaleString("en")} of ${trials.length.toLocaleString("en")}`;
  $("previous").disabled = place === 0;
  $("next").disabled = place === trials.length - 1;
  draw();
}

function reorder() {
  sequence = trials.slice().sort(ORDERS[$("order").value]);
  show($("order").value === "worst" || !trial ? sequence[0] : trial);
}

const move = (by) => show(sequence[sequence.indexOf(trial) + by]);

function stepTo(at) {
  step = at === null ? null : clamp(at, 0, trial.size - 1);
  draw();
}

function choose(id, value) {
  $(id).value = value;
  $(id).onchange();
}

// The same guard against formulas as in readgaze's own CSV files, which `exclude` removes again.
function csvCell(value) {
  const text = String(value);
  return `"${(new RegExp(study.formula, "s").test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function saveExclusions() {
  const rows = trials.map((one) => [one.reader, study.pages[one.sheet].text, study.pages[one.sheet].page, one.trial, one.exclude]);
  const lines = ["\ufeffreader,text,page,trial,exclude", ...rows.map((row) => row.map(csvCell).join(","))];
  const href = URL.createObjectURL(new Blob([`${lines.join("\n")}\n`], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "exclusions.csv" }).click();
  unsaved = false;
}

const KEYS = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowdown: () => stepTo((step ?? -1) + 1),
  arrowup: () => stepTo((step ?? trial.size) - 1),
  escape: () => stepTo(null),
  home: () => show(sequence[0]),
  end: () => show(sequence.at(-1)),
  c: () => $("corrected").click(),
  s: () => $("path").click(),
  x: () => $("exclude").click(),
  h: () => choose("heat", { none: "trial", trial: "all", all: "none" }[$("heat").value]),
  w: () => choose("order", $("order").value === "worst" ? "reader" : "worst"),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const forList = event.target.tagName === "SELECT" && key !== "arrowleft" && key !== "arrowright";
  if (!Object.hasOwn(KEYS, key) || forList || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[key]();
};
// After a choice with the mouse, the keys belong to the page again.
for (const list of document.querySelectorAll("select")) {
  list.onpointerdown = () => list.addEventListener("change", () => list.blur(), { once: true });
}
$("reader").onchange = () => {
  const own = trials.filter((one) => one.reader === readers[$("reader").value]);
  show(own.find((one) => one.sheet === trial.sheet) ?? own[0]);
};
$("page").onchange = () => show(trials[$("page").value]);
$("order").onchange = reorder;
$("heat").onchange = $("corrected").onchange = $("path").onchange = window.onresize = draw;
$("previous").onclick = () => move(-1);
$("next").onclick = () => move(1);
$("scene").onclick = $("timeline").onclick = ({ target }) => stepTo("step" in target.dataset ? Number(target.dataset.step) : null);
$("exclude").onchange = () => {
  [trial.exclude, unsaved] = [$("exclude").checked, true];
  draw();
};
$("save").onclick = saveExclusions;
window.onbeforeunload = (event) => {
  if (unsaved) event.preventDefault();
};

readers.forEach((reader, at) => $("reader").add(new Option(reader, at)));
reorder();
