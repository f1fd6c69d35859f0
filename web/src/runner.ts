// The Run button, and the output of a run.

import { byId, html } from "./dom";
import { Engine } from "./engine";
import { draw } from "./figure";
import type { Emitted, Outcome } from "./protocol";

export function duration(ms: number) {
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

export class Runner {
  readonly #engine = new Engine();
  readonly #output = byId("output");
  /** Stands for the run in progress. */
  #current: object | undefined;

  get isRunning() {
    return this.#current !== undefined;
  }

  async run(source: string) {
    this.clear();
    const run = {};
    this.#track(run);
    this.#output.replaceChildren();
    const emit = (emitted: Emitted) => this.#current === run && this.#append(emitted);
    const { failure, times }: Outcome = await this.#engine
      .request("run", source, emit)
      .catch((error: Error) => ({ failure: error.message }));
    if (this.#current !== run) return;
    this.#track(undefined);
    if (failure) this.#output.append(html("pre", { class: "failure" }, failure.trimEnd()));
    if (!this.#output.hasChildNodes()) this.#hint("The program printed nothing.");
    if (times) {
      byId("times").textContent =
        `Compiled in ${duration(times.compileMs)} · ran in ${duration(times.runMs)}`;
    }
  }

  stop() {
    this.#engine.stop();
    this.#track(undefined);
    this.#hint("Stopped.");
  }

  clear() {
    if (this.isRunning) this.stop();
    byId("times").textContent = "";
    this.#output.replaceChildren();
    this.#hint("Press Run to see the output here.");
  }

  #track(run: object | undefined) {
    this.#current = run;
    byId("run").textContent = run ? "Stop" : "Run";
    byId("run").classList.toggle("running", this.isRunning);
  }

  #append(emitted: Emitted) {
    const last = this.#output.lastElementChild;
    if ("figure" in emitted) this.#output.append(draw(emitted.figure));
    else if ("omitted" in emitted) this.#hint(emitted.omitted);
    else if (last instanceof HTMLPreElement) last.append(emitted.printed);
    else this.#output.append(html("pre", {}, emitted.printed));
  }

  #hint(text: string) {
    this.#output.append(html("p", { class: "hint" }, text));
  }
}
