// Clears a page once a record that it shows has been erased.
const address = document.querySelector("[data-erased]").dataset.erased;
let edited = false;
addEventListener("input", () => (edited = true));

setInterval(async () => {
  const { status } = await fetch(address).catch(() => ({}));
  // Without a sign-in there is no telling. What is being typed stays, to be offered again when it is saved.
  if (status === 410 || (status === 401 && !edited)) {
    document.querySelector("main")?.remove();
    location.replace(location.href);
  }
}, 2000);
