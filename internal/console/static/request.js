// ask sends a form, and reads lines of progress until a page or an address comes.
export async function ask(url, fields, signal, hear = () => {}) {
  const reply = await reach(url, { method: "POST", body: fields, signal, headers: { Accept: "application/x-ndjson" } });
  if (reply.redirected) return { go: reply.url };
  if (reply.headers.get("Content-Type") !== "application/x-ndjson") return { page: await reply.text() };

  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new TypeError("the reply broke off");
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (!line.stage) return line;
      hear(line);
    }
  }
}

export async function reach(url, options) {
  const reply = await fetch(url, options);
  document.getElementById("offline").hidden = true;
  return reply;
}

// report is for a request that failed. One that was cancelled has not.
export function report(error) {
  if (error.name !== "AbortError") document.getElementById("offline").hidden = false;
}

export function parse(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!page.querySelector("main")) throw new TypeError("the reply is not a page");
  return page;
}

// A form's own properties are hidden by fields of the same name, such as "action" and "id".
export const target = (form, button) => button?.getAttribute("formaction") ?? form.getAttribute("action");

export const fieldsOf = (form, button) => new URLSearchParams(new FormData(form, button));
