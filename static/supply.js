// The candidates that this tab holds a lease on, with their pixels loaded ahead of need.
import { ask } from "./server.js";
import { loadStamp } from "./stamp.js";

const MOST_LEASED = 48;

export class Supply {
  entries = [];
  waiting = 0;
  skipped = 0;
  status = 200; // of the last request for more
  #done = new Set();
  #refilling = null;

  constructor(outbox) {
    this.outbox = outbox;
    for (const { candidate, method } of outbox.waiting) method === "DELETE" ? this.#done.delete(candidate) : this.#done.add(candidate);
  }

  /** Also renews the leases. */
  refill(count) {
    this.#refilling ??= this.#fetch(count).finally(() => (this.#refilling = null));
    return this.#refilling;
  }

  remove(entry) {
    this.#done.add(entry.candidate);
    this.entries = this.entries.filter((each) => each !== entry);
    this.waiting = Math.max(this.waiting - (this.waiting < 1000), this.entries.length);
  }

  putBack(entry, picked) {
    this.#done.delete(entry.candidate);
    this.entries = [Object.assign(entry, { picked, shown: true }), ...this.entries.filter((each) => each.candidate !== entry.candidate)];
    this.waiting += this.waiting < 1000;
  }

  /** Null if it cannot be had.  */
  async stampOf(entry) {
    entry.loading ??= loadStamp(entry.pixels).then(
      (stamp) => (entry.stamp = stamp),
      (error) => {
        Object.assign(entry, { loading: null, lost: error.status === 404 });
        return null;
      },
    );
    return entry.loading;
  }

  async offerSkippedAgain() {
    await this.outbox.flush();
    if ((await ask("DELETE", "skips/")).ok) this.#done.clear();
  }

  release() {
    ask("DELETE", "queue/", undefined, { keepalive: true });
  }

  async #fetch(count) {
    await this.outbox.flush();
    const settled = this.#done.size;
    const { status, ok, answer } = await ask("GET", `queue/?count=${Math.min(count, MOST_LEASED)}`);
    this.status = status;
    if (!ok) return;
    const known = new Map(this.entries.map((entry) => [entry.candidate, entry]));
    // What is on screen, or was picked, stays; the server decides the rest.
    const kept = this.entries.filter((entry) => entry.shown || entry.picked);
    const offered = answer.next.filter(({ candidate }) => !this.#done.has(candidate)).map((entry) => known.get(entry.candidate) ?? entry);
    this.entries = [...new Set([...kept, ...offered])];
    this.skipped = answer.skipped;
    const settledMeanwhile = this.#done.size - settled;
    this.waiting = answer.waiting < 1000 ? Math.max(answer.waiting - answer.skipped - settledMeanwhile, this.entries.length) : 1000;
    for (const entry of this.entries) this.stampOf(entry);
  }
}
