// Going through suspected duplicates, one pair at a time.
import { animalLink, animals, ask, button, buttons, complain, make, photo, toast } from "./parts.js";

export async function duplicatesScreen() {
  const place = make("div", {});
  async function refresh(skipped = 0) {
    const search = await ask("duplicates");
    if (search.state === "running") {
      place.replaceChildren(make("p", {}, "Searching…"), make("progress", { max: search.total || 1, value: search.done }));
      return setTimeout(() => place.isConnected && refresh().catch(complain), 500);
    }
    const { pairs } = search;
    if (pairs.length) return place.replaceChildren(...(await showPair(pairs, skipped % pairs.length, refresh)));
    const text = { idle: "Find animals, and photos, that are filed under two IDs.", done: "No pair is left to look at." };
    const start = button("Search the herd", () => ask("duplicates", {}).then(() => refresh()), "primary");
    place.replaceChildren(make("p", {}, text[search.state] ?? search.error), buttons(start));
  }
  await refresh();
  return [make("h1", {}, "Duplicates"), place];
}

async function showPair(pairs, number, refresh) {
  const pair = pairs[number];
  const sides = await Promise.all(pair.animals.map(async (animal, side) => {
    const [own] = (await animals({ animal })).animals;
    const best = own.photo_ids[own.photos.indexOf(pair.photos[side])];
    const ids = [...new Set([best, ...own.photo_ids])].filter((id) => id).slice(0, 2);
    const figures = ids.map((id) => make("figure", {}, photo(id, `Photo of ${animal}`)));
    return make("div", {}, make("h3", {}, make("a", { href: animalLink(animal) }, animal)), make("div", { className: "pictures" }, figures));
  }));
  const decide = (keep) => async () => {
    const other = pair.animals.find((animal) => animal !== keep);
    if (keep && !confirm(`Move the photos of ${other} to ${keep}?`)) return;
    if (keep) await ask("rename", { animal: other, new: keep, merge: true });
    await ask("decide", { decision: keep ? "one animal" : "two animals", animal: keep, pair: pair.animals });
    toast(keep ? `Merged into ${keep}.` : "Logged as two animals.");
    await refresh(number);
  };
  const title = pair.same_photo ? "One photo is filed under both" : pair.verdict === "match" ? "These are one animal" : "These may be one animal";
  const position = `Pair ${number + 1} of ${pairs.length}, score ${Math.min(pair.score, 0.999).toFixed(3)}`;
  return [
    make("div", { className: `verdict ${pair.verdict}` }, make("div", { className: "soft" }, position), make("h2", {}, title)),
    make("div", { className: "sides" }, sides),
    buttons(
      pair.animals.map((animal) => button(`Merge, keep ${animal}`, decide(animal))),
      button("Two different animals", decide(null)),
      pairs.length > 1 && button("Skip", () => refresh(number + 1)),
    ),
  ];
}
