// Calls to Viver's API with the browser's session.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status; // 0 when no reply came
  }

  /** Whether the same call may succeed later. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** Resolves to the reply's JSON, or to null for 204. `body` is an object or FormData. */
export async function api(method, url, body, options = {}) {
  // Signing in again in another tab changes the token; the cookie is then newer than the page.
  const token = document.cookie.match(/\bcsrftoken=(\w+)/)?.[1] ?? document.querySelector("meta[name=csrf-token]").content;
  const headers = { "X-CSRFToken": token };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, data;
  try {
    response = await fetch(url, { method, headers, body, ...options });
    const isJson = response.status !== 204 && response.headers.get("Content-Type")?.includes("json");
    data = isJson ? await response.json() : null;
  } catch {
    throw new ApiError("The server cannot be reached.", 0);
  }
  if (response.ok) return data;
  const message = data?.detail ?? `The server answered with error ${response.status}.`;
  throw new ApiError(message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()), response.status);
}

/** Store an image file. Resolves to its `id`, `url`, `width` and `height`. */
export function upload(file) {
  const body = new FormData();
  body.append("file", file);
  return api("POST", "/api/v1/images", body);
}
