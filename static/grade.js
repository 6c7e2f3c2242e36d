// A vote belongs to the picture on screen, and the picture changes only once its vote is stored.
const viewer = document.getElementById("viewer");
const status = document.getElementById("status");
const problem = document.getElementById("problem");
const zoom = document.getElementById("zoom");
const gradeButtons = [...viewer.querySelectorAll("[data-grade]")];
const TIMEOUT = 70_000;

const preloaded = new Map();
let shown = null;

async function ask(url, body) {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", "X-CSRFToken": viewer.dataset.csrf },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT),
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 403) throw new Error("You have been signed out: reload the page.");
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response.json();
}

async function loadPictures(urls) {
  const entries = Object.entries(urls).map(async ([view, src]) => {
    const image = Object.assign(new Image(), { src });
    await image.decode();
    return [view, image];
  });
  return Promise.all(entries).then(Object.fromEntries, () => null);
}

async function showNext({ next, waiting }, note = "") {
  for (const { candidate, pictures } of next) {
    if (!preloaded.has(candidate)) preloaded.set(candidate, loadPictures(pictures));
  }
  for (const { candidate } of next) {
    const images = await preloaded.get(candidate);
    preloaded.delete(candidate);
    if (images) return show(candidate, images, `${note}${waiting < 1000 ? waiting : "1,000 or more"} to go`);
  }
  viewer.hidden = true;
  if (next.length) report("The pictures did not load. Reload the page; if that fails, tell the admin.");
  else document.getElementById("finished").hidden = false;
}

function show(candidate, images, text) {
  for (const frame of viewer.querySelectorAll(".frame")) {
    const image = images[frame.dataset.view];
    frame.replaceChildren(...(image ? [Object.assign(image, { alt: frame.dataset.label })] : []));
  }
  viewer.hidden = false;
  status.textContent = text;
  // The second frame starts after the first has been painted.
  requestAnimationFrame(() => requestAnimationFrame(() => offer(candidate)));
}

function offer(candidate) {
  shown = candidate;
  viewer.dataset.candidate = candidate ?? "";
  for (const button of gradeButtons) button.disabled = !candidate;
}

function report(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

async function vote({ dataset: { grade }, firstChild: label }) {
  const candidate = shown;
  offer(null);
  let queue;
  try {
    queue = await ask(viewer.dataset.votes, { candidate, grade });
  } catch (error) {
    report(`Your vote was not saved. ${error.message} Vote again to retry.`);
    return offer(candidate);
  }
  report("");
  const note = queue.grade === grade ? `${label.data.trim()} saved` : `Your earlier “${queue.grade}” stands`;
  await showNext(queue, `${note} · `);
}

for (const button of gradeButtons) {
  // The second click of a double click would land on the next picture.
  button.addEventListener("click", (event) => event.detail < 2 && vote(button));
}

zoom.addEventListener("click", () => zoom.setAttribute("aria-pressed", viewer.classList.toggle("zoomed")));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat) return event.key === "Enter" && event.preventDefault();
  const key = event.key.toLowerCase();
  const buttons = [...viewer.querySelectorAll("[data-keys]")];
  buttons.find((button) => [...button.dataset.keys].includes(key))?.click();
});

ask(viewer.dataset.queue).then(showNext, (error) => report(error.message));
