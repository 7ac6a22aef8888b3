// Sends each example on the API page, and shows the answer as text.
async function send(form) {
  const { address, body, status } = form.elements;
  form.querySelector("a")?.setAttribute("href", address.value);
  status.value = "Sending…";
  try {
    const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: body?.value };
    const response = await fetch(address.value, body ? post : {});
    const text = await response.text();
    const isJson = text && response.headers.get("Content-Type")?.includes("json");
    form.querySelector("pre").textContent = isJson ? JSON.stringify(JSON.parse(text), null, 2) : text.trim();
    status.value = `${response.status} ${response.statusText}`;
  } catch {
    status.value = "The shop did not answer.";
  }
}

// An event counts under "Sales" in the admin, so this example waits for its button.
async function prepareEvents(form) {
  const { results } = await (await fetch(form.dataset.tokensFrom)).json();
  const tokens = results.map((result) => result.token);
  form.elements.body.value = JSON.stringify({ impressions: tokens, clicks: tokens.slice(0, 1) }, null, 2);
}

for (const form of document.querySelectorAll(".example")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(form);
  });
  if (form.elements.body) prepareEvents(form);
  else send(form);
}
