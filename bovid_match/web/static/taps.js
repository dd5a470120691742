// The second tap of a double tap may land on the next page, so this runs before that page is drawn.
const SECOND_TAP = { ms: 600, pixels: 40 };

addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  if (!event.detail || !control) return;
  const [time, x, y] = JSON.parse(sessionStorage.tap ?? "[0, 0, 0]");
  const distance = Math.hypot(event.clientX - x, event.clientY - y);
  if (Date.now() - time < SECOND_TAP.ms && distance < SECOND_TAP.pixels) return event.preventDefault();
  if (control.type === "submit" && control.form?.method === "post") {
    sessionStorage.tap = JSON.stringify([Date.now(), event.clientX, event.clientY]);
  }
}, true);
