// Makes two quick taps one action. For a moment after a tap, an unseen shield lies where it fell, also on the
// page that it leads to. This is no module, so that it runs before that page is first drawn.
{
  const GUARD_MS = 600;
  const RADIUS = 48;
  const timeLeft = (tap) => (Math.abs(Date.now() - tap.at) < GUARD_MS ? tap.at + GUARD_MS - Date.now() : 0);
  const last = (kind) => JSON.parse(sessionStorage.getItem(kind)) ?? { at: 0 };

  const shield = (tap) => {
    if (!timeLeft(tap)) return;
    const cover = Object.assign(document.createElement("div"), { className: "shield" });
    const [left, top, size] = [tap.x - RADIUS, tap.y - RADIUS, 2 * RADIUS].map((pixels) => `${pixels}px`);
    Object.assign(cover.style, { left, top, width: size, height: size });
    document.documentElement.append(cover);
    setTimeout(() => cover.remove(), timeLeft(tap));
  };
  const note = (tap) => {
    sessionStorage.setItem("tap", JSON.stringify(tap));
    shield(tap);
  };

  addEventListener("click", (event) => {
    const acts = event.detail && event.target.closest("button, a") && !event.target.closest(".keyboard");
    if (acts) note({ at: Date.now(), x: event.clientX, y: event.clientY });
  });
  shield(last("tap"));

  // The shutter button on the GPIO pin has no place on the screen.
  window.pressOnce = (action) => {
    if (timeLeft(last("press"))) return;
    sessionStorage.setItem("press", JSON.stringify({ at: Date.now() }));
    action();
  };
}
