// The API for a page's script: the house's own routes, with the session in place of a token.

const meta = (name) => document.querySelector(`meta[name=${name}]`).content;
const base = `/console/api/${meta("side")}`;
const RETRIES = 4;
export const ANSWER_MS = 10_000;
// The house writes to a quiet stream every 15 seconds.
const SILENCE_MS = 20_000;
const RECONNECT_MS = 1000;

class Problem extends Error {
  constructor({ status, code, detail, needed, available, limit }) {
    super(detail);
    Object.assign(this, { status, code, detail, needed, available, limit });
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
export async function api(method, path, body, key = randomHex(), retries = RETRIES) {
  const headers = method === "GET" ? {} : { "Idempotency-Key": key, "X-CSRF-Token": meta("csrf") };
  for (let tries = 0; tries <= retries; tries++) {
    if (tries) await pause(250 * 2 ** tries);
    let response, answer;
    try {
      const signal = AbortSignal.timeout(ANSWER_MS);
      response = await fetch(base + path, { method, headers, signal, body: body === undefined ? body : JSON.stringify(body) });
      answer = await response.json();
    } catch {
      continue;
    }
    if (response.ok) return answer;
    if (response.status === 401) location.assign("/console/sign-in?ended=1");
    if (![408, 429, 502, 503, 504].includes(response.status)) throw new Problem(answer);
  }
  const detail = "The house is not answering. See whether this was done before you try it again.";
  throw new Problem({ status: 0, code: "no_answer", detail });
}

// Not an EventSource, which hides the comments that tell a quiet stream from a dead one.
async function read(path, connection, show) {
  let watchdog;
  const heard = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
  };
  try {
    heard();
    const response = await fetch(base + path, { signal: connection.signal, cache: "no-store", headers: { Accept: "text/event-stream" } });
    if (response.status === 401) location.assign("/console/sign-in?ended=1");
    if (!response.ok) return;
    showOffline(false);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk, unfinished = ""; !(chunk = await reader.read()).done; heard()) {
      const lines = (unfinished + chunk.value).split("\n");
      unfinished = lines.pop();
      for (const line of lines) if (line.startsWith("data:")) queueMicrotask(() => show(JSON.parse(line.slice("data:".length))));
    }
  } catch {
    // It broke, fell silent or was closed.
  } finally {
    clearTimeout(watchdog);
  }
}

// Calls `show` with each view in a stream, until the function that it returns is called.
export function follow(path, show) {
  const stopping = new AbortController();
  const { signal } = stopping;
  let connection;

  function close() {
    connection?.abort();
    connection = null;
  }

  // Over HTTP/1.1 a browser has six connections to a host, so a tab that is out of sight gives its own back.
  async function resume() {
    close();
    if (signal.aborted || document.hidden) return;
    const own = (connection = new AbortController());
    await read(path, own, show);
    if (own !== connection) return;
    showOffline(true);
    await pause(RECONNECT_MS);
    if (own === connection) resume();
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
