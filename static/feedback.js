// The answer to a training image. It never stands between the grader and the next picture.
const card = document.getElementById("feedback");
const SHOWN_FOR = { right: 5_000, wrong: 10_000 };
const mistakes = []; // that wait their turn, as after a mosaic
let timer = null;

export function showFeedback(feedback, grade) {
  const right = feedback.is_lens === (grade !== "no");
  if (card.hidden || card.matches(".right")) show(feedback, right);
  else if (!right) mistakes.push(feedback);
}

function show({ is_lens: isLens, text, picture, answer }, right) {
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
  if (mistakes.length) show(mistakes.shift(), false);
}

card.addEventListener("click", hide);
document.addEventListener("keydown", (event) => event.key === "Escape" && hide());
