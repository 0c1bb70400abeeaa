// The live picture, its hint, the zoom and the kiosk's shutter button.
const preview = document.querySelector("[data-stream]");
const picture = preview.querySelector("img");
const hint = preview.querySelector(".hint");
const shutter = document.querySelector("#shutter");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let zoom = preview.dataset.zoom;
let connections = 0;
let broken = false;

function connect() {
  broken = false;
  picture.src = `${preview.dataset.stream}?zoom=${zoom}&try=${connections++}`;
}

function show(state, text) {
  // The server ends the stream when the camera stops.
  if (state !== "down" && (broken || preview.dataset.state === "down")) connect();
  preview.dataset.state = state;
  if (hint.textContent !== text) hint.textContent = text;
}

picture.addEventListener("error", () => setTimeout(() => (broken = true), 1500));
for (const choice of document.querySelectorAll("[name=zoom]")) {
  choice.checked = choice.value === zoom; // a browser may restore another choice on reload
  choice.addEventListener("change", () => {
    zoom = choice.value;
    connect();
  });
}

async function follow() {
  const url = new URL(preview.dataset.status, location);
  for (;;) {
    try {
      url.searchParams.set("zoom", zoom);
      const response = await fetch(url);
      if (response.status === 401) return location.reload();
      const status = await response.json();
      url.searchParams.set("presses", status.presses);
      if (status.shoot && shutter) pressOnce(() => shutter.requestSubmit());
      if (status.state) show(status.state, status.hint);
    } catch {
      show("down", preview.dataset.offline);
      await pause(1000);
    }
  }
}

// A stream never ends, so one started sooner would keep the page loading for ever.
addEventListener("load", () => setTimeout(() => {
  connect();
  follow();
}));
