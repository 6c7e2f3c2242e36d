import { loadStamp } from "./stamp.js";
import { Viewer } from "./viewer.js";

const root = document.getElementById("viewer");
const viewer = new Viewer(root);
loadStamp(root.dataset.pixels).then((stamp) => viewer.show(stamp, JSON.parse(root.dataset.marks)), () => (root.hidden = true));

// A click on the model's data adds a circle to the refit's masks.
document.addEventListener("click", (event) => {
  const panel = event.target.closest("[data-panel=data]");
  if (!panel) return;
  const [box, masks, width] = [panel.getBoundingClientRect(), document.getElementById("id_masks"), Number(panel.dataset.width)];
  const [x, y] = [(event.clientX - box.left) / box.width - 0.5, 0.5 - (event.clientY - box.top) / box.height];
  masks.value = `${masks.value}\n${[x, y, 0.06].map((share) => (share * width).toFixed(2)).join(" ")}`.trim();
  masks.focus();
});
