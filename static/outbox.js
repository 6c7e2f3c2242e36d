// Votes wait in the browser's storage until the server has them, and go in order. A repeat is harmless.
import { ask, owner } from "./server.js";

const PREFIX = `lensgrading-outbox ${owner} `;
const REFUSED = [400, 404];
const LONGEST_PAUSE = 8_000;

export class Outbox {
  #sending = null;
  #pause = 500;
  #retry = null;
  #last = 0;

  /** `onAnswer` gets each request with the server's answer; `onTrouble` a status, or null once all is sent. */
  constructor(onAnswer, onTrouble) {
    Object.assign(this, { onAnswer, onTrouble });
    addEventListener("online", () => this.flush());
    addEventListener("focus", () => this.flush());
  }

  get #keys() {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).sort();
  }

  get waiting() {
    return this.#keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  }

  send(request) {
    // A key of its own, so that two tabs never write over each other.
    this.#last = Math.max(Date.now(), this.#last + 1);
    localStorage.setItem(`${PREFIX}${this.#last} ${request.candidate}`, JSON.stringify(request));
    this.flush();
  }

  flush() {
    const drain = () => this.#drain();
    clearTimeout(this.#retry);
    this.#sending ??= Promise.resolve()
      .then(() => navigator.locks?.request(PREFIX, drain) ?? drain())
      .then((emptied) => {
        this.#sending = null;
        if (emptied && this.#keys.length) return this.flush();
        this.#pause = emptied ? 500 : Math.min(2 * this.#pause, LONGEST_PAUSE);
        if (!emptied) this.#retry = setTimeout(() => this.flush(), this.#pause);
      });
    return this.#sending;
  }

  async #drain() {
    for (let key; (key = this.#keys[0]); ) {
      const request = JSON.parse(localStorage.getItem(key));
      if (!request) continue;
      const result = await ask(request.method, request.path, request.body);
      if (!result.ok && !REFUSED.includes(result.status)) {
        this.onTrouble(result.status);
        return false;
      }
      localStorage.removeItem(key);
      this.onAnswer(request, result);
    }
    this.onTrouble(null);
    return true;
  }
}
