// The API for a page's script: the house's own routes, with the session in place of a token.

const meta = (name) => document.querySelector(`meta[name=${name}]`).content;
const base = `/console/api/${meta("side")}`;
const RETRIES = 4;

class Problem extends Error {
  constructor({ status, code, detail }) {
    super(detail);
    Object.assign(this, { status, code, detail });
  }
}

// Not crypto.randomUUID, which a browser withholds from a page that came over plain HTTP.
export function randomHex(bytes = 16) {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function showOffline(offline) {
  document.getElementById("offline").hidden = !offline;
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Gives the answer's JSON, or throws a Problem. With no answer it tries again, under the same key.
export async function api(method, path, body, key = randomHex()) {
  const headers = method === "GET" ? {} : { "Idempotency-Key": key, "X-CSRF-Token": meta("csrf") };
  for (let tries = 0; tries <= RETRIES; tries++) {
    if (tries) await pause(250 * 2 ** tries);
    let response, answer;
    try {
      response = await fetch(base + path, { method, headers, body: body === undefined ? body : JSON.stringify(body) });
      answer = await response.json();
    } catch {
      continue;
    }
    if (response.ok) return answer;
    if (response.status === 401) location.assign("/console/sign-in?ended=1");
    if (![429, 502, 503, 504].includes(response.status)) throw new Problem(answer);
  }
  const detail = "The house is not answering. See whether this was done before you try it again.";
  throw new Problem({ status: 0, code: "no_answer", detail });
}

// Calls `show` with each view in a stream, until the function that it returns is called.
export function follow(path, show) {
  const stopping = new AbortController();
  const { signal } = stopping;
  let source, timer;

  function open() {
    source = new EventSource(base + path);
    source.onopen = () => showOffline(false);
    source.onmessage = (message) => show(JSON.parse(message.data));
    source.onerror = () => {
      showOffline(true);
      // A browser gives up for good on any status but 200. Asking who we are leads to the entrance if the session is over.
      if (source.readyState === EventSource.CLOSED) timer = setTimeout(() => api("GET", "/me").catch(() => {}).then(resume), 1500);
    };
  }

  function close() {
    clearTimeout(timer);
    source?.close();
  }

  // Over HTTP/1.1 a browser has six connections to a host, so a tab that is out of sight gives its own back.
  function resume() {
    close();
    if (!signal.aborted && !document.hidden) open();
  }

  document.addEventListener("visibilitychange", resume, { signal });
  addEventListener("pagehide", close, { signal });
  addEventListener("pageshow", (event) => event.persisted && resume(), { signal });
  resume();
  return () => {
    stopping.abort();
    close();
  };
}
