// The browser's time when the page came. The kiosk adds what has passed since, also while it asks a question.
document.querySelector("[name=seconds]").value = Date.now() / 1000;
