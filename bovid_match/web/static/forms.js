// Sends forms without leaving the page, so that a failure loses nothing and a hung request can be cancelled.
const UNREACHABLE = "The server cannot be reached. Check the connection, and try again.";
let sending = false;

function say(near, tone, text, ...extras) {
  document.querySelector("#notice")?.remove();
  if (!text) return;
  const notice = Object.assign(document.createElement("div"), { id: "notice", className: `verdict outcome ${tone}`, role: "alert" });
  notice.append(Object.assign(document.createElement("p"), { textContent: text[0].toUpperCase() + text.slice(1) }), ...extras);
  near.after(notice);
  notice.scrollIntoView({ block: "nearest" });
}

const button = (textContent, onclick) => Object.assign(document.createElement("button"), { type: "button", textContent, onclick });

async function send(form, submitter) {
  const near = (!submitter?.hidden && submitter?.closest(".buttons, .cards, .outcome, .canvas, .upload")) || [...form.querySelectorAll(".buttons")].pop() || form;
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const stop = new AbortController();
  const slow = setTimeout(() => say(near, "unknown", "Working…", button("Cancel", () => stop.abort())), 700);
  sending = form.ariaBusy = true;
  try {
    const response = await fetch(action, { method: "POST", body: new FormData(form, submitter), headers: { accept: "application/json" }, signal: stop.signal });
    const answer = await response.json().catch(() => ({ error: `The server, or a proxy before it, gave error ${response.status}. Try again` }));
    if (answer.go) return leave(answer.go);
    const mustReload = ["changed", "no_token"].includes(answer.code);
    say(near, "error", `${answer.error}.`, ...(mustReload ? [button("Reload", () => location.reload())] : []));
  } catch {
    say(near, "error", stop.signal.aborted ? "Cancelled. It may have been done all the same: reload to see." : UNREACHABLE);
  } finally {
    clearTimeout(slow);
    for (const input of form.querySelectorAll("[type=file]")) input.value = "";
  }
  sending = form.ariaBusy = null;
}

// Back should lead to the screen before, not through each photo that was added.
function leave(address) {
  sessionStorage.removeItem(location.href.split("#")[0]);
  const next = new URL(address, location);
  if (next.pathname + next.search === location.pathname + location.search) {
    history.replaceState(null, "", address);
    history.scrollRestoration = "manual"; // what has happened is told at the top
    return location.reload();
  }
  const [from, to] = [location, next].map(({ pathname }) => pathname.split("/")[1] || "identify");
  location[from === to ? "replace" : "assign"](address);
}
addEventListener("load", () => {
  if (history.scrollRestoration === "manual") document.querySelector("[role=alert], :target")?.scrollIntoView({ block: "nearest" });
  history.scrollRestoration = "auto";
});

addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (!sending) send(event.target, event.submitter);
});

// Photos go up as soon as they are chosen.
document.documentElement.classList.add("scripted");
for (const input of document.querySelectorAll("[type=file]")) {
  input.addEventListener("change", () => input.form.requestSubmit(input.form.querySelector(".upload")));
}

// What is typed outlasts a reload, and a name is asked for only once.
const page = location.href.split("#")[0];
const typed = JSON.parse(sessionStorage.getItem(page) ?? "{}");
document.querySelectorAll("form[method=post] input[type=text]").forEach((input, number) => {
  const key = `${number} ${input.name} ${input.defaultValue}`;
  input.value = (input.name === "by" ? localStorage.by : typed[key]) ?? input.value;
  input.addEventListener("input", () => {
    if (input.name === "by") localStorage.by = input.value;
    else sessionStorage.setItem(page, JSON.stringify(Object.assign(typed, { [key]: input.value })));
  });
});
