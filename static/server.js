// The campaign's API, for the user whom this page was made for.
const { api, user } = document.getElementById("viewer").dataset;
const TIMEOUT = 70_000;

export const owner = `${user} ${api}`;

/** Never throws: a status of 0 means that the server could not be reached. */
export async function ask(method, path, body, options = {}) {
  // Read each time, since signing in again in another tab replaces it.
  const csrf = document.cookie.match(/(?:^|; )lensgrading-csrf=([^;]*)/)?.[1] ?? "";
  try {
    const response = await fetch(api + path, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrf, "X-User": user },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT),
      ...options,
    });
    // Only the site's own answers count, and not a proxy's or a hotel network's page.
    const answer = response.status === 204 ? {} : await response.json();
    return { status: response.status, ok: response.ok, answer };
  } catch {
    return { status: 0, ok: false };
  }
}
