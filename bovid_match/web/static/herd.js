// Browsing the herd, and correcting one animal's record.
import { animalLink, animals, ask, button, buttons, complain, counted, field, make, photo, toast } from "./parts.js";

const PAGE = 48;
const go = (hash) => (location.hash === hash ? dispatchEvent(new Event("hashchange")) : (location.hash = hash));

export async function herdScreen() {
  const [cards, total] = [make("div", { className: "cards" }), make("p", { className: "soft" })];
  const [label, search] = field("Search by ID", { type: "search" });
  const more = button("Show more", () => fill(cards.children.length));
  async function fill(offset) {
    const wanted = search.value;
    const found = await animals({ search: wanted, offset, limit: PAGE });
    if (wanted !== search.value) return;
    if (!offset) cards.replaceChildren();
    for (const { animal, photo_ids } of found.animals) {
      const caption = make("div", {}, make("strong", {}, animal), make("div", { className: "soft" }, counted(photo_ids.length, "photo")));
      cards.append(make("a", { className: "card", href: animalLink(animal) }, photo(photo_ids[0], ""), caption));
    }
    total.textContent = counted(found.total, "animal");
    more.hidden = cards.children.length >= found.total;
  }
  search.oninput = () => fill(0).catch(complain);
  await fill(0);
  const list = make("a", { className: "button", href: "/api/animals.csv" }, "Download the list");
  return [make("h1", {}, "Herd"), label, total, cards, buttons(more, list)];
}

export async function animalScreen(animal) {
  const [own] = (await animals({ animal })).animals;
  if (!own) return [make("h1", {}, `${animal} is not enrolled`)];
  const remove = (photos) => async () => {
    const change = await ask("remove", { animal, photos });
    go(change.photos.length < own.photos.length ? animalLink(animal) : "#herd");
    const undo = async () => {
      await ask("restore", { animal });
      toast("Restored.");
      go(animalLink(animal));
    };
    toast(`Moved ${counted(change.photos.length, "photo")} of ${animal} to the trash.`, { undo });
  };
  const cards = own.photos.map((path, n) => {
    const large = make("a", { href: `/api/photos/${own.photo_ids[n]}?side=2000`, target: "_blank" }, photo(own.photo_ids[n], path));
    return make("div", { className: "card" }, large, button("Remove photo", remove([path])));
  });
  const [label, name] = field("New ID", {}, () => rename);
  const rename = button("Rename", async () => go(animalLink((await ask("rename", { animal, new: name.value.trim() })).animal)));
  const add = make("a", { className: "button primary", href: `#enrol/${encodeURIComponent(animal)}` }, "Add photos");
  return [
    make("h1", {}, animal),
    make("div", { className: "cards" }, cards),
    buttons(add, button("Remove the animal", remove(null), "danger")),
    make("div", { className: "panel" }, label, buttons(rename)),
  ];
}
