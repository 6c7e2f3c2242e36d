// A key works the visible control that lists it in data-keys. Held down, it only moves sliders.
export function isShortcut(event) {
  const typing = event.target.matches("input:not([type=range]), textarea, select");
  return !(typing || event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph")));
}

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) return event.preventDefault();
  if (!isShortcut(event) || event.key.length > 1) return;
  const key = event.key.toLowerCase();
  const control = [...document.querySelectorAll("[data-keys]")].find((each) => each.dataset.keys.includes(key) && !each.closest("[hidden]"));
  if (!control) return;
  event.preventDefault();
  if (control.type === "range") {
    control.stepUp(key === control.dataset.keys[0] ? -1 : 1);
    control.dispatchEvent(new Event("input"));
  } else if (!event.repeat) {
    control.matches("input") ? control.focus() : control.click();
  }
});
