// The file for a reviewer with no network. records/review_files.py seals it, and reads what it saves.
const NONCE_BYTES = 12;
const PAUSE_MS = 400; // so that a double tap does not judge the next case too
const [unlock, form, progress] = ["#unlock", "#case", "#progress"].map((name) => document.querySelector(name));
const sealedCases = [...document.querySelectorAll(".sealed")];
const judged = new Set();
let key, opinionsKey, about, shown, position, shownAt;
let opinions = []; // only ever added to, so that an older file of them cannot undo a newer one
let unsaved = false;

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

async function unseal(base64, withKey) {
  const bytes = bytesOf(base64);
  const cipher = { name: "AES-GCM", iv: bytes.subarray(0, NONCE_BYTES) };
  return JSON.parse(new TextDecoder().decode(await crypto.subtle.decrypt(cipher, withKey, bytes.subarray(NONCE_BYTES))));
}

async function sealedOpinions() {
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, opinionsKey, new TextEncoder().encode(JSON.stringify(opinions)));
  return btoa(Array.from([...iv, ...new Uint8Array(sealed)], (byte) => String.fromCharCode(byte)).join(""));
}

async function show(wanted) {
  const at = Math.min(Math.max(wanted, 0), sealedCases.length - 1);
  [shown, position, shownAt] = [await unseal(sealedCases[at].textContent, key), at, Date.now()];
  form.innerHTML = shown.html; // the kiosk made it, and the cipher shows that nobody has changed it
  const given = opinions.findLast((one) => one.visit === shown.visit);
  form.elements.note.value = given?.note ?? "";
  for (const button of form.elements.opinion) button.setAttribute("aria-pressed", button.value === given?.opinion);
  const values = { number: position + 1, count: sealedCases.length, done: judged.size, reviewer: about.reviewer };
  progress.textContent = progress.dataset.text.replace(/{(\w+)}/g, (_, name) => values[name]);
  document.querySelector("#finished").hidden = judged.size < sealedCases.length;
  scrollTo(0, 0);
}

function showFirstWithoutOpinion(from) {
  const places = sealedCases.map((_, at) => (from + at) % sealedCases.length);
  return show(places.find((at) => !judged.has(at)) ?? position ?? 0);
}

unlock.addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = new TextEncoder().encode(unlock.querySelector("input").value.normalize("NFKC").trim());
  const stretching = { name: "PBKDF2", hash: "SHA-256", salt: bytesOf(unlock.dataset.salt), iterations: Number(unlock.dataset.rounds) };
  const secret = await crypto.subtle.importKey("raw", typed, "PBKDF2", false, ["deriveKey"]);
  key = await crypto.subtle.deriveKey(stretching, secret, { name: "AES-GCM", length: 256 }, false, ["decrypt"]);
  try {
    about = await unseal(unlock.dataset.about, key);
  } catch {
    unlock.querySelector("[role=alert]").hidden = false;
    return;
  }
  opinionsKey = await crypto.subtle.importKey("raw", bytesOf(about.key), "AES-GCM", false, ["encrypt", "decrypt"]);
  try {
    opinions = await unseal(localStorage.getItem(about.file), opinionsKey);
  } catch {} // the first sitting, or a browser that keeps nothing
  for (const opinion of opinions) judged.add(opinion.position);
  await showFirstWithoutOpinion(0);
  unlock.remove();
  document.querySelector("#open").hidden = false;
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (Date.now() - shownAt < PAUSE_MS) return;
  shownAt = Infinity;
  const uid = Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const day = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString().slice(0, 10);
  const note = form.elements.note.value.toWellFormed().replace(/\p{Cc}/gu, " ");
  opinions.push({ visit: shown.visit, basis: shown.basis, opinion: event.submitter.value, note, day, uid, position });
  judged.add(position);
  unsaved = true;
  try {
    localStorage.setItem(about.file, await sealedOpinions());
  } catch {} // then only saving keeps them, and leaving the page asks first
  await showFirstWithoutOpinion(position);
});

document.querySelector("#previous").addEventListener("click", () => show(position - 1));
document.querySelector("#next").addEventListener("click", () => show(position + 1));
document.querySelector("#save").addEventListener("click", async () => {
  const file = new Blob([JSON.stringify({ format: 1, file: about.file, sealed: await sealedOpinions() })], { type: "application/json" });
  const download = `opinions-${about.file.slice(0, 6)}.json`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download }).click();
  unsaved = false;
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

document.querySelector("#stuck").remove();
unlock.hidden = false;
unlock.querySelector("input").focus();
