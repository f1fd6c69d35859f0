// A worker that holds the compiler, and is replaced whenever it is stopped or crashes.

import compilerUrl from "../bindings/compiler_bg.wasm?url";
import type { Emitted, Jobs, Reply } from "./protocol";

const compiler = WebAssembly.compileStreaming(fetch(compilerUrl));

const startWorker = () =>
  new Worker(new URL("./worker/main.ts", import.meta.url), { type: "module" });

interface Pending {
  job: keyof Jobs;
  source: string;
  emit: ((emitted: Emitted) => void) | undefined;
  resolve(result: unknown): void;
  reject(reason: Error): void;
}

export class Engine {
  #worker = startWorker();
  /** The first is in progress. */
  #pending: Pending[] = [];
  #timer: number | undefined;

  constructor(private readonly timeLimitSeconds?: number) {}

  /** Does the job after those already asked for. Rejects if the worker is stopped or crashes. */
  request<Job extends keyof Jobs>(job: Job, source: string, emit?: (emitted: Emitted) => void) {
    return new Promise<Jobs[Job]>((resolve, reject) => {
      if (this.#pending.push({ job, source, emit, resolve, reject }) === 1) void this.#advance();
    });
  }

  /** Ends every job. */
  stop(reason = "Stopped.") {
    clearTimeout(this.#timer);
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#worker = startWorker();
    for (const { reject } of this.#pending.splice(0)) reject(new Error(reason));
  }

  async #advance() {
    const [pending] = this.#pending;
    if (!pending) return;
    const module = await compiler.catch((error) =>
      this.stop(`The compiler did not load: ${error}`),
    );
    if (pending !== this.#pending[0]) return;
    const limit = this.timeLimitSeconds;
    const giveUp = () => this.stop(`Compiling took more than ${limit} seconds.`);
    if (limit) this.#timer = setTimeout(giveUp, limit * 1000);
    this.#worker.onerror = () => this.stop("The worker could not start.");
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if ("crashed" in data) return this.stop(data.crashed);
      if (!("result" in data)) return pending.emit?.(data);
      clearTimeout(this.#timer);
      this.#pending.shift();
      pending.resolve(data.result);
      void this.#advance();
    };
    this.#worker.postMessage({ job: pending.job, source: pending.source, compiler: module });
  }
}
