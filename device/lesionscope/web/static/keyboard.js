// An on-screen keyboard, because a kiosk has no other.
const FIELDS = "input:is(:not([type]), [type=password], [type=number], [type=tel]), textarea";
const LAYOUTS = {
  lower: ["1234567890-", "qwertyuiop.", "asdfghjklñ", "⇧zxcvbnm␣#"],
  upper: ["1234567890-", "QWERTYUIOP.", "ASDFGHJKLÑ", "⇧ZXCVBNM␣#"],
  signs: ["!@$%^&*()_+", "=[]{};:'\"/\\", ",<>?|~`№¿¡", "⇧áéíóúü␣#"],
  capitalSigns: ["!@$%^&*()_+", "=[]{};:'\"/\\", ",<>?|~`№¿¡", "⇧ÁÉÍÓÚÜ␣#"],
};
const SHIFTED = { lower: "upper", upper: "lower", signs: "capitalSigns", capitalSigns: "signs" };
const SWITCHED = { lower: "signs", upper: "capitalSigns", signs: "lower", capitalSigns: "upper" };
const board = Object.assign(document.createElement("aside"), { className: "keyboard", hidden: true });
const echo = document.createElement("output"); // the keys may cover the field itself
let field;
let layout;
let text; // kept here, since a number field drops a point that no digit follows yet
let replacing; // a number is typed afresh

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

function show(value, selected = false) {
  [text, replacing] = [value, selected];
  const shown = field.type === "password" ? "•".repeat(text.length) : text;
  echo.replaceChildren(selected ? Object.assign(document.createElement("mark"), { textContent: shown }) : shown);
}

function write(value) {
  show(field.maxLength > 0 ? value.slice(0, field.maxLength) : value);
  field.value = field.type === "number" ? text.replace(/\.$/, "") : text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function keyFor(character) {
  if (character === "⇧") return key("⇧", () => draw(SHIFTED[layout]));
  if (character === "#") return key(/signs/i.test(layout) ? "abc" : "?!#", () => draw(SWITCHED[layout]));
  const typed = { "␣": " ", "№": "#" }[character] ?? character;
  return key(typed === " " ? "␣" : typed, () => write((replacing ? "" : text) + typed));
}

function draw(name) {
  layout = name;
  const isPhone = field.type === "tel" || field.inputMode === "tel";
  const numeric = isPhone || field.type === "number" || field.inputMode === "numeric";
  const { done, clear } = document.body.dataset;
  board.replaceChildren(
    row(echo, key(clear, () => write("")), key("⌫", () => write(text.slice(0, -1))), key(done, close, "primary")),
    ...(numeric ? [`1234567890${isPhone ? "+" : "."}`] : LAYOUTS[name]).map((keys) => row(...[...keys].map(keyFor))),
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
  show(field.value, field.type === "number");
  board.hidden = false;
});
addEventListener("keydown", close);
board.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
document.body.append(board);
