// A page of stamps, of which the grader picks the promising ones.
import { paint } from "./stamp.js";

export const MOSAIC_SIZE = 24;
const root = document.getElementById("mosaic");
const tiles = root.querySelector(".tiles");
const done = document.getElementById("mosaic-done");
let page = [];
let finish = null;

export function showMosaic(entries, viewer, onDone) {
  page = entries;
  finish = onDone;
  tiles.replaceChildren(...entries.map((entry, place) => {
    const [tile, canvas] = [document.createElement("button"), document.createElement("canvas")];
    paint(canvas, entry.stamp, viewer.mainView, viewer.display);
    Object.assign(tile, { ariaLabel: `Stamp ${place + 1} is promising`, ariaPressed: false });
    tile.append(canvas);
    tile.addEventListener("click", () => {
      tile.ariaPressed = tile.ariaPressed !== "true";
      count();
    });
    return tile;
  }));
  count();
  // The second frame starts after the first has been painted.
  requestAnimationFrame(() => requestAnimationFrame(() => (done.disabled = false)));
}

function picked() {
  return page.filter((_, place) => tiles.children[place].ariaPressed === "true");
}

function count() {
  const key = Object.assign(document.createElement("kbd"), { textContent: "D" });
  done.replaceChildren(`Done: ${page.length - picked().length} are No `, key);
}

done.addEventListener("click", (event) => {
  if (event.detail > 1) return;
  done.disabled = true;
  const promising = picked();
  finish(promising, page.filter((entry) => !promising.includes(entry)));
});

tiles.addEventListener("keydown", (event) => {
  const columns = getComputedStyle(tiles).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  tiles.children[[...tiles.children].indexOf(event.target) + step]?.focus();
});
