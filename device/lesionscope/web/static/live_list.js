// Keeps today's counts and the list up to date.
const rows = document.querySelector("#rows");
const offline = document.querySelector("#offline");
let version = rows.dataset.version;

async function refresh() {
  try {
    const response = await fetch(rows.dataset.changes, { headers: { "X-Shown": version } });
    if (response.status === 401) return location.reload();
    offline.hidden = response.ok;
    if (response.status === 200) {
      const changed = await response.json();
      version = changed.version;
      // Both were escaped by the server's templates.
      document.querySelector("#counts").innerHTML = changed.counts;
      rows.innerHTML = changed.rows;
    }
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, 1500);
}
setTimeout(refresh, 1500);
