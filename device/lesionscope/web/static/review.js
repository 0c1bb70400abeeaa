// Zoom and keys for a case, on the kiosk's page and in the file for a reviewer with no network.
const MOST_ZOOM = 8;
const dialog = document.querySelector("#zoom");
const frame = dialog.querySelector("div");
const picture = dialog.querySelector("img");
let level = 1;
let shown;

// The point at x, y in the frame stays where it is.
function zoomTo(wanted, x = frame.clientWidth / 2, y = frame.clientHeight / 2) {
  const before = level;
  const [left, top] = [frame.scrollLeft + x, frame.scrollTop + y];
  level = Math.min(Math.max(wanted, 1), MOST_ZOOM);
  picture.style.width = picture.style.height = `${100 * level}%`;
  frame.scrollTo((left * level) / before - x, (top * level) / before - y);
}

function open(button) {
  shown = button;
  picture.src = button.querySelector("image").getAttribute("href");
  if (!dialog.open) dialog.showModal();
  zoomTo(1);
}

function stepThroughPhotos() {
  const photos = [...document.querySelectorAll(".zoomable")];
  const next = photos[dialog.open ? photos.indexOf(shown) + 1 : 0];
  if (next) open(next);
  else dialog.close();
}

addEventListener("click", ({ target, clientX, clientY }) => {
  const box = frame.getBoundingClientRect();
  if (target.closest(".zoomable")) open(target.closest(".zoomable"));
  else if (target === picture) zoomTo(level < MOST_ZOOM ? 2 * level : 1, clientX - box.left, clientY - box.top);
  else if (target.dataset.step) zoomTo(level * 2 ** target.dataset.step);
  else if ("close" in target.dataset) dialog.close();
});

addEventListener("keydown", (event) => {
  if (event.target.matches("input")) return event.target.name === "note" && ["Enter", "Escape"].includes(event.key) && event.target.blur();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key === "=" ? "+" : event.key.toUpperCase();
  if (key === "Z") return stepThroughPhotos();
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.getAttribute("aria-keyshortcuts") === key);
  if (!control) return;
  event.preventDefault();
  if (!dialog.contains(control)) dialog.close();
  if (control.matches("input")) control.focus();
  else control.click();
});
