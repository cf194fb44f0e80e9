// The public HTTP API, called with one key. Paths are relative, so a proxy may serve it under any prefix.

export class ApiError extends Error {
  constructor({ status, code, title, detail }) {
    super(detail);
    Object.assign(this, { status, code, title });
  }
}

export function speakerPath(id) {
  if (id === "." || id === "..") throw new Error("An id cannot be “.” or “..”. Choose another.");
  return `v1/speakers/${encodeURIComponent(id)}`;
}

export class Api {
  #secret;
  #onRevoked;

  constructor(secret, onRevoked = () => {}) {
    this.#secret = secret;
    this.#onRevoked = onRevoked;
  }

  get(path, query) {
    return this.send("GET", path, { query });
  }

  /** Answers with the parsed JSON, or null for no content. `options` has any of `query`, `json` and `body`. */
  async send(method, path, options) {
    const response = await this.#request(method, path, options);
    return response.status === 204 ? null : response.json();
  }

  /** A plain link cannot carry the key, so the file is fetched first. */
  async download(path, filename, query) {
    const response = await this.#request("GET", path, { query });
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #request(method, path, { query = {}, json, body } = {}) {
    const url = new URL(path, document.baseURI);
    url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
    const headers = { Authorization: `Bearer ${this.#secret}` };
    if (json) {
      headers["Content-Type"] = "application/json";
      body = JSON.stringify(json);
    }
    const response = await fetch(url, { method, headers, body, cache: "no-store" }).catch(() => {
      throw new ApiError({ title: "No connection", detail: "voxgate did not answer. Check that it is running." });
    });
    if (response.ok) return response;
    const error = new ApiError(await problemOf(response));
    if (response.status === 401) this.#onRevoked(error);
    throw error;
  }
}

function problemOf(response) {
  if (response.headers.get("Content-Type") === "application/problem+json") return response.json();
  const { status } = response;
  return { status, title: `Error ${status}`, detail: "A proxy in front of voxgate refused the request. See its log." };
}
