// Finding a tongue's suspect areas takes a moment, so it is done only when they are asked for.
const choice = document.querySelector("[name=layer][value=suspect]");
const key = document.querySelector(".suspect-key");

async function draw(layer) {
  const reply = await fetch(layer.dataset.source);
  if (!reply.ok) throw new Error(reply.statusText);
  const { path } = await reply.json();
  for (const stroke of layer.children) stroke.setAttribute("d", path);
  return path;
}

async function show() {
  if (!choice.checked || ["found", "none"].includes(key.dataset.state)) return;
  key.textContent = key.dataset.looking;
  key.dataset.state = await Promise.all([...document.querySelectorAll(".suspect")].map(draw)).then(
    (paths) => (paths.some(Boolean) ? "found" : "none"),
    () => "failed",
  );
  key.textContent = key.dataset[key.dataset.state];
}

choice.addEventListener("change", show);
show(); // a reloaded page may keep the choice
