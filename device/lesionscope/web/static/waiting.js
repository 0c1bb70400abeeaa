// Shows the outcome of a long task once there is one.
const address = document.querySelector("script[data-done]").dataset.done;
while ((await fetch(address).catch(() => ({}))).status === 202);
location.reload();
