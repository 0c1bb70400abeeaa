// Clears the kiosk's screen when nobody has touched it for a while. The server forgets a little later anyway.
const WARNING_MS = 15_000;
const RENEW_MS = 10_000;
const dialog = document.querySelector("#idle");
const form = dialog.querySelector("form");
const idleMs = 1000 * dialog.dataset.seconds;
let touched = performance.now();
let renewed = touched;

for (const kind of ["pointerdown", "keydown", "wheel"]) {
  addEventListener(kind, () => {
    touched = performance.now();
    if (touched - renewed < RENEW_MS) return;
    renewed = touched;
    fetch(dialog.dataset.renew, { method: "POST", body: new FormData(form) });
  }, true);
}

const timer = setInterval(() => {
  // With nobody's visit or sign-in, only something typed and left behind needs clearing.
  const typed = [...document.querySelectorAll(".field input")].some((input) => input.value);
  if (!dialog.dataset.private && !typed) touched = performance.now();
  const left = idleMs - (performance.now() - touched);
  if (left <= 0) {
    clearInterval(timer);
    document.querySelector("main").remove(); // even if the server does not answer
    form.submit();
  } else if (left < WARNING_MS && !dialog.open) {
    dialog.showModal();
  }
}, 1000);
