// An on-screen keyboard, because a kiosk has no other.
const FIELDS = "input:is(:not([type]), [type=password], [type=number]), textarea";
const LAYOUTS = {
  lower: ["1234567890-", "qwertyuiop.", "asdfghjklñ", "⇧zxcvbnm␣#"],
  upper: ["1234567890-", "QWERTYUIOP.", "ASDFGHJKLÑ", "⇧ZXCVBNM␣#"],
  signs: ["!@$%^&*()_+", "=[]{};:'\"/\\", ",<>?|~`№¿¡", "⇧áéíóúü␣#"],
};
const board = Object.assign(document.createElement("aside"), { className: "keyboard", hidden: true });
const echo = document.createElement("output"); // the keys may cover the field itself
let field;
let layout;

function key(label, action, className = "") {
  const button = Object.assign(document.createElement("button"), { textContent: label, className, tabIndex: -1 });
  button.addEventListener("click", action);
  return button;
}

function row(...children) {
  const line = document.createElement("div");
  line.append(...children);
  return line;
}

function write(text) {
  field.value = field.maxLength > 0 ? text.slice(0, field.maxLength) : text;
  echo.value = field.type === "password" ? "•".repeat(field.value.length) : field.value;
}

function keyFor(character) {
  if (character === "⇧") return key("⇧", () => draw(layout === "lower" ? "upper" : "lower"));
  if (character === "#") return key(layout === "signs" ? "abc" : "?!#", () => draw(layout === "signs" ? "lower" : "signs"));
  const typed = { "␣": " ", "№": "#" }[character] ?? character;
  return key(typed === " " ? "␣" : typed, () => write(field.value + typed));
}

function draw(name) {
  layout = name;
  const numeric = field.type === "number" || field.inputMode === "numeric";
  board.replaceChildren(
    row(echo, key("⌫", () => write(field.value.slice(0, -1))), key(document.body.dataset.done, close, "primary")),
    ...(numeric ? ["1234567890"] : LAYOUTS[name]).map((keys) => row(...[...keys].map(keyFor))),
  );
}

function close() {
  board.hidden = true;
}

// Some touch screens pose as a mouse, so a small screen counts as one too.
let touched = false;
addEventListener("pointerdown", (event) => (touched = event.pointerType === "touch"));
addEventListener("click", (event) => {
  if (event.composedPath().includes(board)) return;
  if (!event.target.matches(FIELDS) || !(touched || Math.min(screen.width, screen.height) <= 720)) return close();
  field = event.target;
  draw(field.autocapitalize === "characters" ? "upper" : "lower");
  write(field.value);
  board.hidden = false;
});
addEventListener("keydown", close);
board.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
document.body.append(board);
