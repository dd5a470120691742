// Shows the screen that the address names.
import { duplicatesScreen } from "./duplicates.js";
import { enrolScreen } from "./enrol.js";
import { animalScreen, herdScreen } from "./herd.js";
import { identifyScreen } from "./identify.js";
import { complain } from "./parts.js";

const SCREENS = new Map(Object.entries({
  "#identify": identifyScreen,
  "#enrol": enrolScreen,
  "#herd": herdScreen,
  "#animal": animalScreen,
  "#duplicates": duplicatesScreen,
}));

async function show() {
  const hash = location.hash;
  const [name, argument = ""] = SCREENS.has(hash.split("/")[0]) ? hash.split("/") : ["#identify"];
  const parts = await SCREENS.get(name)(decodeURIComponent(argument));
  if (hash !== location.hash) return;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === (name === "#animal" ? "#herd" : name) ? "page" : null;
  }
  document.querySelector("main").replaceChildren(...parts);
  scrollTo(0, 0);
}

addEventListener("hashchange", () => show().catch(complain));
show().catch(complain);
