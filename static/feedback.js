// The answer to a training image. It never stands between the grader and the next picture.
const card = document.getElementById("feedback");
const SHOWN_FOR = { right: 5_000, wrong: 15_000 };
let timer = null;

export function showFeedback({ is_lens: isLens, text, picture, answer }, grade) {
  const right = isLens === (grade !== "no");
  const [first, second] = card.querySelectorAll("img");
  [first.src, second.src] = [picture, answer];
  card.querySelector("strong").textContent = `${right ? "Right" : "Not quite"}: that training image was ${isLens ? "a lens" : "not a lens"}.`;
  card.querySelector("p").textContent = text;
  card.classList.toggle("right", right);
  card.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(hide, SHOWN_FOR[right ? "right" : "wrong"]);
}

function hide() {
  card.hidden = true;
}

card.querySelector("button").addEventListener("click", hide);
document.addEventListener("keydown", (event) => event.key === "Escape" && hide());
