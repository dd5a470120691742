// Dragging on a photo draws a box, and fills in its four numbers.
const canvas = document.querySelector(".canvas");
const SIDES = ["left", "top", "right", "bottom"];
const DRAG_FROM = 8; // pixels; less is a tap on a head

if (canvas) {
  const size = [Number(canvas.dataset.width), Number(canvas.dataset.height)];
  const inputs = SIDES.map((side) => canvas.closest("form").elements[side]);
  const drawn = canvas.querySelector(".drawn");
  let start = null;

  const place = (event) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [(event.clientX - left) / width, (event.clientY - top) / height].map((share, axis) => Math.round(size[axis] * Math.min(Math.max(share, 0), 1)));
  };
  const draw = () => {
    const [left, top, right, bottom] = inputs.map((input, side) => (100 * input.value) / size[side % 2]);
    Object.assign(drawn.style, { left: `${left}%`, top: `${top}%`, width: `${right - left}%`, height: `${bottom - top}%` });
    drawn.hidden = !(right > left && bottom > top);
  };
  canvas.addEventListener("pointerdown", (event) => (start = event));
  canvas.addEventListener("pointermove", (event) => {
    if (!start || Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_FROM) return;
    canvas.setPointerCapture(event.pointerId); // so that letting go is no click on a head
    const [from, to] = [place(start), place(event)];
    inputs.forEach((input, side) => (input.value = (side < 2 ? Math.min : Math.max)(from[side % 2], to[side % 2])));
    draw();
  });
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (start = null));
  for (const input of inputs) input.addEventListener("input", draw);
}
