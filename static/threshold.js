const threshold = document.getElementById("id_finder_threshold");

document.addEventListener("click", (event) => {
  const box = event.target.closest(".histogram > svg")?.getBoundingClientRect();
  if (!box) return;
  threshold.value = ((event.clientX - box.left) / box.width).toFixed(2);
  document.getElementById("id_top_n").value = "";
  threshold.dispatchEvent(new Event("input", { bubbles: true }));
});
