// What every page needs.

// A second tap while the first is on its way does nothing.
addEventListener("submit", (event) => {
  if (event.submitter?.formMethod === "dialog" || event.target.method !== "post") return;
  if ("download" in event.target.dataset) return; // no new page follows
  if (document.body.classList.contains("busy")) event.preventDefault();
  document.body.classList.add("busy");
  setTimeout(() => document.body.classList.remove("busy"), 10_000);
});

// The Back button must not bring up the last person's page from memory.
addEventListener("pageshow", (event) => event.persisted && location.reload());

for (const input of document.querySelectorAll(".upload [type=file]")) {
  input.addEventListener("change", () => {
    if (!input.files.length) return;
    input.setCustomValidity(input.files[0].size > input.dataset.maxBytes ? input.dataset.tooLarge : "");
    input.form.requestSubmit();
  });
}
document.querySelector("[data-print]")?.addEventListener("click", () => print());
