// The pages are whole without this. It adds what a form alone cannot do.
import "./forms.js";
import "./heads.js";

// Suggest IDs as they are typed.
for (const input of document.querySelectorAll("input[list=animals]")) {
  input.addEventListener("input", async () => {
    const search = input.value;
    const found = await fetch(`/api/animals?${new URLSearchParams({ search, limit: 12 })}`).then((own) => own.json()).catch(() => ({}));
    if (search !== input.value || !found.animals) return;
    input.list.replaceChildren(...found.animals.map((own) => new Option(Object.values(own.attributes).slice(0, 2).join(", "), own.animal)));
  });
}

// Follow a search for duplicates. A request that is lost is made again.
const waiting = document.querySelector("[data-waiting]");
async function follow() {
  const search = await fetch("/api/duplicates", { signal: AbortSignal.timeout(10000) }).then((own) => own.json()).catch(() => ({}));
  if (search.state && search.state !== "running") return location.reload();
  waiting.querySelector("p").textContent = search.state ? "Searching…" : "The server cannot be reached. Trying again…";
  if (search.state) Object.assign(waiting.querySelector("progress"), { max: search.total || 1, value: search.done });
  setTimeout(follow, 700);
}
if (waiting) follow();

// A page from the browser's own memory may be out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());
