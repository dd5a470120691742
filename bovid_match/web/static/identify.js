// Asking about an animal, and deciding a review.
import { enrol, enrolForm } from "./enrol.js";
import { animals, ask, button, buttons, call, field, make, picker, toast, upload } from "./parts.js";

export async function identifyScreen() {
  if (!(await animals({ limit: 0 })).total) {
    return [
      make("h1", {}, "No animal is enrolled yet"),
      make("p", {}, "Enrol each animal with a few photos of its face. Then a new photo tells you which one it is."),
      buttons(make("a", { className: "button primary", href: "#enrol" }, "Enrol the first animal")),
    ];
  }
  const files = [];
  const [label, claim] = field("Claimed ID (optional)", { placeholder: "To check that it is this animal" }, () => submit);
  const submit = button("Identify", () => answer(screen, files, claim.value.trim()), "primary");
  const hint = "Two of the face, from different angles. Or a short clip.";
  const screen = make("div", {}, make("h1", {}, "Which animal is this?"), picker(files, hint), label, buttons(submit));
  return [screen];
}

async function answer(screen, files, animal) {
  if (!files.length) throw new Error("Add a photo first.");
  toast("");
  const response = await call(animal ? "verify" : "identify", upload(files, animal ? { animal } : {}));
  const [result, key] = [await response.json(), response.headers.get("x-case")];
  // The server's template has escaped every name.
  const evidence = make("div", { innerHTML: await (await call(`cases/${key}/evidence`)).text() });
  const again = button("New photos", () => dispatchEvent(new Event("hashchange")));
  const report = make("a", { className: "button", href: response.headers.get("location"), target: "_blank" }, "Printable report");
  screen.replaceChildren(evidence, nextStep(result, key, files), buttons(again, report));
  scrollTo(0, 0);
}

function nextStep(result, key, files) {
  const panel = make("div", { className: "panel" });
  const fill = (title, ...rest) => panel.replaceChildren(make("h3", {}, title), ...rest);
  const offerToAdd = (title, animal) => {
    const outcome = make("div", {});
    const add = button(`Add these photos to ${animal}`, () => enrol(outcome, animal, files));
    fill(title, buttons(add), outcome);
  };
  const offerToEnrol = (title) => fill(title, ...enrolForm(files, "Enrol as a new animal"));
  const decide = (animal) => async () => {
    const decision = animal === null ? "none of the candidates" : "this animal";
    await ask("decide", { decision, animal, case: key });
    if (animal === null) offerToEnrol("Logged: none of these");
    else offerToAdd(`Logged: it is ${animal}`, animal);
  };
  if (result.verdict === "match") offerToAdd("Recent photos make the next match surer", result.animal);
  else if (result.verdict === "unknown") offerToEnrol("Is it a new animal?");
  else if (!result.candidates.length) return "";
  else {
    const choices = result.candidates.slice(0, 3).map(({ animal }) => button(`It is ${animal}`, decide(animal)));
    fill("What do you decide?", buttons(choices, button("None of these", decide(null))));
  }
  return panel;
}
