// One question at a time, to be read aloud. The last answer sends them all.
const PAUSE_MS = 200; // shows the choice
const questions = [...document.querySelectorAll(".question")];
let pausing = false;

function turnTo(position) {
  questions.forEach((question, other) => (question.hidden = other !== position));
  questions[position].querySelector("h2").focus();
}

questions.forEach((question, position) => {
  const input = question.querySelector("input");
  const answers = question.querySelectorAll(".answers button");
  question.querySelector(".previous").addEventListener("click", () => pausing || turnTo(position - 1));
  for (const answer of answers) {
    answer.addEventListener("click", () => {
      if (pausing) return;
      input.value = answer.value;
      answers.forEach((other) => other.setAttribute("aria-pressed", other === answer));
      pausing = true;
      setTimeout(() => {
        pausing = false;
        if (position + 1 < questions.length) turnTo(position + 1);
        else input.form.requestSubmit();
      }, PAUSE_MS);
    });
  }
});
