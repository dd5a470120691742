// Enrolling, on its own screen and after a verdict.
import { animalLink, ask, button, buttons, counted, field, make, picker, toast, upload } from "./parts.js";

// Fills `place` with the outcome: an undo, or the reason for a stop and a way past it.
export async function enrol(place, animal, files, force = false) {
  if (!animal) throw new Error("Type the animal's ID first.");
  if (!files.length) throw new Error("Add a photo first.");
  toast("");
  let change;
  try {
    change = await ask("enroll", upload(files, { animal, force }));
  } catch (error) {
    if (error.status !== 409) throw error;
    const anyway = button("Enrol anyway", () => enrol(place, animal, files, true), "danger");
    return show(place, "review", "Stopped", [`${error.message}.`], anyway);
  }
  const undo = button("Undo", async () => {
    await ask("remove", { animal, photos: change.photos });
    show(place, "unknown", "Undone", ["The photos are in the gallery's trash."]);
  });
  const open = make("a", { className: "button", href: animalLink(change.animal) }, "Open the animal");
  const title = `Added ${counted(change.photos.length, "photo")} to ${change.animal}`;
  show(place, "match", title, change.notes, open, change.photos.length && undo);
}

function show(place, tone, title, notes, ...actions) {
  const lines = notes.map((note) => make("p", {}, note));
  place.replaceChildren(make("div", { className: `verdict ${tone}` }, make("h2", {}, title), lines), buttons(...actions));
  place.scrollIntoView({ block: "center" });
}

export function enrolForm(files, text, value = "") {
  const outcome = make("div", {});
  const [label, input] = field("Animal ID", { value, placeholder: "The ear tag, such as 0042" }, () => submit);
  const submit = button(text, () => enrol(outcome, input.value.trim(), files), "primary");
  return [label, buttons(submit), outcome];
}

export function enrolScreen(animal) {
  const files = [];
  return [
    make("h1", {}, "Enrol an animal"),
    ...picker(files, "Three to five of the face: from the front, and half turned to each side. Or a short clip."),
    ...enrolForm(files, "Enrol", animal),
  ];
}
