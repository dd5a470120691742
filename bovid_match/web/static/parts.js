// What the screens share. Text only ever enters the page as text nodes.

export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child));
  return node;
}

export const buttons = (...children) => make("div", { className: "buttons" }, ...children);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const animalLink = (animal) => `#animal/${encodeURIComponent(animal)}`;

export async function call(path, body) {
  const json = body && !(body instanceof FormData);
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: json ? { "content-type": "application/json" } : {},
    body: json ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new Error("The server cannot be reached. Check the connection.")));
  if (response.ok) return response;
  throw Object.assign(new Error((await response.json()).error), { status: response.status });
}

export const ask = async (path, body) => (await call(path, body)).json();
export const animals = (query) => ask(`animals?${new URLSearchParams(query)}`);

export function upload(files, fields) {
  const form = new FormData();
  for (const file of files) form.append("photos", file);
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

let toastTimer;
export function toast(text, { undo, className = "" } = {}) {
  const node = Object.assign(document.querySelector("#toast"), { hidden: !text, className });
  node.replaceChildren(make("span", {}, text), undo ? button("Undo", undo) : "");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), undo || className ? 20000 : 6000);
}

export const complain = (error) => toast(error.message, { className: "error" });

// It cannot be pressed twice, and shows what went wrong.
export function button(text, action, className = "") {
  const node = make("button", { className }, text);
  node.onclick = async () => {
    Object.assign(node, { disabled: true, ariaBusy: "true" });
    await Promise.resolve().then(action).catch(complain);
    Object.assign(node, { disabled: false, ariaBusy: null });
  };
  return node;
}

// Enter presses the button that `submit` gives.
export function field(label, properties = {}, submit = null) {
  const input = make("input", { autocomplete: "off", autocapitalize: "off", ...properties });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) submit?.().click();
  });
  return [make("label", { className: "field" }, label, input), input];
}

export const photo = (id, alt) => make("img", { src: `/api/photos/${id}`, alt, loading: "lazy" });

// Photos and clips can be taken, chosen or dropped, one after another, into `files`.
export function picker(files, hint) {
  const cards = make("div", { className: "cards" });
  const input = make("input", { type: "file", multiple: true, accept: "image/*,video/*,.heic" });
  // Some phones leave the camera out of the chooser.
  const camera = make("input", { type: "file", accept: "image/*", capture: "environment", hidden: true });
  input.onchange = camera.onchange = ({ target }) => {
    for (const file of target.files) {
      const preview = make("img", { src: URL.createObjectURL(file), alt: file.name });
      preview.onload = preview.onerror = () => URL.revokeObjectURL(preview.src);
      const drop = () => files.splice(files.indexOf(file), 1) && card.remove();
      const card = make("div", { className: "card" }, preview, button("Leave out", drop));
      files.push(file);
      cards.append(card);
    }
    target.value = "";
  };
  const prompt = [make("strong", {}, "Choose or drop photos"), make("span", { className: "soft" }, hint)];
  return [make("label", { className: "drop" }, prompt, input), camera, button("Open the camera", () => camera.click(), "camera"), cards];
}
