"use strict";

// The page holds only the words so far. The next one comes with the server's word that the answer is on disk.
const byId = (id) => document.getElementById(id);
const form = byId("task"), field = byId("response"), message = byId("message"), wording = form.dataset;
const TIMEOUT_MS = 15000, MAX_RETRY_DELAY_MS = 5000, SLOW_SAVE_MS = 1000;

let position, shownAt, firstKeyAt, sending = false;
let needsSeparator = false; // Enter was pressed during a save, so the next key starts another word
let rejectedAnswer = null; // keeps its times if it is submitted again

function showPosition(next) {
  position = next;
  const done = next.word === null;
  byId("paragraph").textContent = next.shown;
  byId("paragraph").classList.toggle("open", !done);
  byId("count").textContent = done ? "" : wording.count.replace("{number}", next.word).replace("{total}", next.length);
  byId("bar").value = done ? 1 : (next.word - 1) / next.length;
  form.hidden = done;
  byId("done").hidden = !done;
  const control = done ? byId("continue") : field;
  control.focus();
  control.scrollIntoView({ block: "nearest" });
  shownAt = performance.now();
  // Keys typed before the gap appeared stay in the field. Their times are undefined: NaN, which JSON sends as null.
  firstKeyAt = field.value ? NaN : null;
}

// The message is above the field, where an on-screen keyboard cannot cover it.
function showMessage(text) {
  message.textContent = text;
  if (text) for (const element of [field, message]) element.scrollIntoView({ block: "nearest" });
}

// The request is idempotent, so it is repeated until the server replies. After a temporary error it is also repeated
// if the field already holds the next word, since the answer cannot be returned to the field then.
async function postAnswer(answer) {
  const slowSaveTimer = setTimeout(() => message.textContent || showMessage(wording.saving), SLOW_SAVE_MS);
  for (let delay = 250; ; delay = Math.min(2 * delay, MAX_RETRY_DELAY_MS)) {
    try {
      const response = await fetch(wording.answerUrl, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(answer),
        signal: AbortSignal.timeout?.(TIMEOUT_MS),
      });
      const { status } = response, content = await response.json();
      if (!field.value || ![429, 503].includes(status)) {
        clearTimeout(slowSaveTimer);
        return { status, content };
      }
      showMessage(wording.saving);
    } catch {
      showMessage(wording.offline);
    }
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

function buildAnswer() {
  const now = performance.now(), started = firstKeyAt ?? now, { place, word } = position, response = field.value;
  if (rejectedAnswer?.word === word && rejectedAnswer.response === response) return rejectedAnswer;
  return { place, word, response, start_ms: started - shownAt, typing_ms: now - started };
}

// During a save the answer is shown in the gap, and the field is free for further keys.
async function saveAnswer(answer) {
  sending = true;
  needsSeparator = false;
  field.value = "";
  byId("paragraph").dataset.pending = answer.response;
  showMessage("");
  const result = await postAnswer(answer);
  delete byId("paragraph").dataset.pending;
  sending = false;
  return result;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  field.focus(); // a tap on the button would close a phone's keyboard
  if (sending) {
    // A guess is valid only once its context is on the screen, so it is not queued.
    needsSeparator = field.value !== "";
    return;
  }
  if (!/[\p{L}\p{N}]/u.test(field.value)) return showMessage(wording.noWord);
  const answer = buildAnswer();
  const { status, content } = await saveAnswer(answer);
  if (status === 403) return refreshPage();
  if (status === 200 || status === 409) {
    showPosition(content);
    return showMessage(status === 409 ? wording.movedOn : "");
  }
  rejectedAnswer = answer;
  field.value = [answer.response, field.value].filter(Boolean).join(" ");
  showMessage(content.problem ?? wording.offline);
});

// Phones and input methods send no useful key events, so the field's own events start the clock.
for (const kind of ["compositionstart", "input"]) {
  field.addEventListener(kind, () => {
    firstKeyAt ??= performance.now();
  });
}
field.addEventListener("beforeinput", (event) => {
  if (needsSeparator && event.inputType === "insertText") field.value += " ";
  needsSeparator = false;
});
// The Enter that picks an input method's candidate is no answer, and neither is one that is held down.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.isComposing || event.keyCode === 229 || event.repeat)) event.preventDefault();
});

byId("continue").addEventListener("click", () => location.reload());

// Another tab may have moved on meanwhile. The time away is no time to think either.
document.addEventListener("visibilitychange", async () => {
  if (document.hidden || sending || position.word === null) return;
  if (firstKeyAt === null) shownAt = performance.now();
  const previous = position, response = await fetch(statusUrl).catch(() => null);
  const current = response?.ok && (await response.json().catch(() => null));
  if (!current || sending || position !== previous) return;
  if (current.place !== previous.place) return refreshPage();
  if (current.word === previous.word) return;
  field.value = "";
  showPosition(current);
});

showPosition(JSON.parse(wording.position));
