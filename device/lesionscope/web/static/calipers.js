// Two lines over the ruler. A finger drags the nearer one, and the slider moves the right one finely.
const span = document.querySelector("[name=span]");
const picture = document.querySelector(".calipers");
let lines = [0.5 - span.value / 2, 0.5 + span.value / 2]; // as shares of the picture's width
let held;

const draw = () => picture.firstChild.setAttribute("d", lines.map((x) => `M${x} 0V1`).join(""));
const placeOf = (event) => {
  const { left, width } = picture.getBoundingClientRect();
  return Math.min(1, Math.max(0, (event.clientX - left) / width));
};

picture.addEventListener("pointerdown", (event) => {
  held = placeOf(event) < (lines[0] + lines[1]) / 2 ? 0 : 1;
  picture.setPointerCapture(event.pointerId);
});
picture.addEventListener("pointermove", (event) => {
  if (!picture.hasPointerCapture(event.pointerId)) return;
  const least = Number(span.min);
  lines[held] = held ? Math.max(placeOf(event), lines[0] + least) : Math.min(placeOf(event), lines[1] - least);
  span.value = lines[1] - lines[0];
  draw();
});
span.addEventListener("input", () => {
  const left = Math.min(lines[0], 1 - span.value);
  lines = [left, left + Number(span.value)];
  draw();
});
draw();
