// The grading page. A vote belongs to the picture on screen, and no key acts until that has been painted.
import { showFeedback } from "./feedback.js";
import { MOSAIC_SIZE, showMosaic } from "./mosaic.js";
import { Outbox } from "./outbox.js";
import { Supply } from "./supply.js";
import { Viewer } from "./viewer.js";

const AHEAD = 12;
const RENEWAL_INTERVAL = 45_000;
const IDLE = 180_000; // after which the leases are left to lapse
const RETRY = 3_000;
const MOST_UNDONE = 50;
const MOST_LOST = 3;

const element = (id) => document.getElementById(id);
const [root, note, problem] = ["viewer", "note", "problem"].map(element);
const actions = [...root.querySelectorAll("[data-grade], [data-skip]")];
const viewer = new Viewer(root, { markable: true });
const outbox = new Outbox(heard, troubled);
const supply = new Supply(outbox);

let history = []; // of steps: the entries that one action settled, and the mosaic's page if it was one
let offered = null;
let inMosaic = false;
let turn = 0; // so that a slow load cannot paint over a later picture
let lostInARow = 0;
let lastAction = "";
let lastActive = Date.now();

async function advance() {
  const mine = ++turn;
  offer(null);
  const paging = inMosaic && !supply.entries.some((entry) => entry.picked);
  const wanted = paging ? MOSAIC_SIZE : 1;
  if (supply.entries.length < wanted) await supply.refill(ahead());
  // A request that was already under way may have asked for fewer.
  if (supply.entries.length < Math.min(wanted, supply.waiting || 1)) await supply.refill(ahead());
  const entries = supply.entries.slice(0, wanted);
  if (!entries.every((entry) => entry.stamp)) await Promise.all(entries.map((entry) => supply.stampOf(entry)));
  if (mine !== turn) return;

  // A stamp that the server has lost is reported, but several in a row mean that its disk is away.
  const lost = entries.filter((entry) => entry.lost).slice(0, MOST_LOST - lostInARow);
  lostInARow += lost.length;
  for (const entry of lost) settle(entry, "skips/", { bad_image: true, note: "The picture did not load." });
  if (lost.length) return advance();
  const ready = entries.filter((entry) => entry.stamp);
  if (!ready.length) return wait(entries.length > 0, mine);
  lostInARow = 0;

  for (const entry of supply.entries) entry.shown = ready.includes(entry);
  reveal(paging ? "mosaic" : "viewer");
  if (!outbox.waiting.length) troubled(null);
  if (paging) {
    showMosaic(ready, viewer, finishPage);
  } else {
    viewer.show(ready[0].stamp, ready[0].marks);
    note.value = ready[0].note ?? "";
    // The second frame starts after the first has been painted.
    requestAnimationFrame(() => requestAnimationFrame(() => mine === turn && offer(ready[0])));
  }
  tell();
  if (supply.entries.length <= (inMosaic ? MOSAIC_SIZE : AHEAD / 3) && supply.waiting > supply.entries.length) supply.refill(ahead());
}

function ahead() {
  return inMosaic ? 2 * MOSAIC_SIZE : AHEAD;
}

function wait(forPictures, mine) {
  const failed = forPictures || supply.status !== 200;
  if (failed) troubled(forPictures && supply.status === 200 ? 404 : supply.status);
  else if (!outbox.waiting.length) troubled(null);
  reveal(failed ? null : "finished");
  element("held").hidden = !supply.waiting;
  element("all-done").hidden = Boolean(supply.waiting || supply.skipped);
  element("skipped").hidden = !supply.skipped;
  tell();
  setTimeout(async () => {
    if (failed && mine === turn) await supply.refill(ahead());
    if (mine === turn) advance();
  }, failed || supply.waiting ? RETRY : 10 * RETRY);
}

function reveal(id) {
  for (const each of ["viewer", "mosaic", "finished"]) element(each).hidden = each !== id;
}

function offer(entry) {
  offered = entry;
  root.dataset.candidate = entry?.candidate ?? "";
  // Not disabled outright once in use, which would take the keyboard's focus from them.
  for (const button of actions) Object.assign(button, { ariaDisabled: !entry, disabled: button.disabled && !entry });
}

function tell() {
  element("status").textContent = `${lastAction}${supply.waiting < 1000 ? supply.waiting : "1,000 or more"} to go`;
  element("undo").disabled = element("undo-last").hidden = !history.length;
}

function settle(entry, path, fields) {
  outbox.send({ candidate: entry.candidate, method: "POST", path, body: { candidate: entry.candidate, ...fields } });
  supply.remove(entry);
}

function forget(candidate) {
  for (const step of history) step.settled = step.settled.filter((entry) => entry.candidate !== candidate);
  history = history.filter((step) => step.settled.length || step.page);
}

function remember(step, text) {
  history = [...history.slice(-MOST_UNDONE), step];
  lastAction = `${text} · `;
  advance();
}

function act({ dataset: { grade, tag, skip }, firstChild: label }) {
  const entry = Object.assign(offered, { note: note.value, marks: viewer.marks });
  if (grade) settle(entry, "votes/", { grade, tag, note: entry.note, marks: entry.marks.length ? entry.marks : undefined, count: 0 });
  else settle(entry, "skips/", { bad_image: skip === "bad", note: entry.note });
  remember({ settled: [entry] }, label.data.trim());
}

function finishPage(promising, rest) {
  for (const entry of promising) entry.picked = true;
  for (const entry of rest) settle(entry, "votes/", { grade: "no", count: 0 });
  remember({ settled: rest, page: promising }, `${rest.length} No`);
}

function undo() {
  const { settled, page } = history.pop();
  for (const entry of settled.reverse()) {
    outbox.send({ candidate: entry.candidate, method: "DELETE", path: `votes/${entry.candidate}/` });
    supply.putBack(entry, !page);
  }
  for (const entry of page ?? []) entry.picked = false;
  if (page) inMosaic = true;
  lastAction = "Undone · ";
  element("discuss").hidden = true;
  advance();
}

function heard({ candidate, path, body }, { ok, answer }) {
  if (!ok) {
    lastAction = `Not saved: ${answer.detail ?? "the server refused it."} · `;
  } else if (answer.feedback) {
    forget(candidate);
    showFeedback(answer.feedback, answer.grade);
  } else if (path === "votes/") {
    if (answer.grade !== body.grade) {
      lastAction = `Your earlier “${answer.grade}” stands · `;
      forget(candidate); // it is another tab's to undo
    }
    Object.assign(element("discuss"), { href: `${root.dataset.discussion}${candidate}/`, hidden: false });
  }
  tell();
}

function troubled(status) {
  const count = outbox.waiting.length;
  const causes = { 403: "You are signed out, or no longer in this campaign.", 404: "The pictures cannot be loaded.", 429: "That is faster than the site allows." };
  const kept = count ? ` ${count} ${count > 1 ? "votes wait" : "vote waits"} in this browser, and will be sent.` : "";
  problem.hidden = status === null;
  problem.firstChild.textContent = (causes[status] ?? "The server cannot be reached.") + kept;
  problem.lastChild.hidden = status !== 403;
}

function setMode(mosaic) {
  inMosaic = mosaic;
  for (const entry of supply.entries) entry.picked = false;
  advance();
}

// The second click of a double click would land on the next picture.
for (const button of actions) button.addEventListener("click", (event) => event.detail < 2 && offered && act(button));
for (const id of ["undo", "undo-last", "undo-page"]) element(id).addEventListener("click", () => history.length && undo());
element("skipped").addEventListener("click", () => supply.offerSkippedAgain().then(advance));
element("mark").addEventListener("click", () => viewer.toggleMark());
element("to-mosaic").addEventListener("click", () => setMode(true));
element("to-single").addEventListener("click", () => setMode(false));
note.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && note.blur());

for (const kind of ["keydown", "pointerdown"]) addEventListener(kind, () => (lastActive = Date.now()));
setInterval(() => Date.now() - lastActive < IDLE && !document.hidden && supply.refill(ahead()), RENEWAL_INTERVAL);
addEventListener("pagehide", () => supply.release());
advance();
