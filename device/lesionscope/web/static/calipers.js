// Two lines over the ruler, either side of the middle.
const span = document.querySelector("[name=span]");
const draw = () => {
  const half = span.value / 2;
  document.querySelector(".calipers path").setAttribute("d", `M${0.5 - half} 0V1M${0.5 + half} 0V1`);
};
span.addEventListener("input", draw);
draw();
