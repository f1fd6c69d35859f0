// What a program prints and shows, in batches and within limits, so that the page stays responsive.

import type { Emitted } from "../protocol";

const MAX_CHARACTERS = 200_000;
const MAX_FIGURES = 100;
/** In all of a run's figures together. */
const MAX_VALUES = 16_000_000;
/** Of an image. Browsers refuse a larger canvas. */
const MAX_SIDE = 16_384;
/** These go at once, so that none waits behind a long routine, which never polls. */
const UNBATCHED_PRINTS = 200;
const BATCH_MS = 50;

export class Output {
  #held = "";
  #sentAt = 0;
  #used = { prints: 0, characters: 0, figures: 0, values: 0 };
  #omitted = new Set<string>();

  constructor(private readonly send: (emitted: Emitted) => void) {}

  print(text: string) {
    const room = MAX_CHARACTERS - this.#used.characters;
    this.#held += text.slice(0, room);
    this.#used.characters += Math.min(text.length, room);
    if (text.length > room) this.#omit("Text past 200,000 characters is not shown.");
    else if (this.#used.prints++ < UNBATCHED_PRINTS) this.flush();
    else this.poll();
  }

  show(shape: number[], values: Float64Array) {
    if (shape.length > 1 && Math.max(...shape) > MAX_SIDE) {
      return this.#omit("An image of more than 16,384 rows or columns is not shown.");
    }
    if (this.#used.figures === MAX_FIGURES || this.#used.values + values.length > MAX_VALUES) {
      return this.#omit("Figures past the 100th, or past 16 million values in all, are not shown.");
    }
    this.#used.figures += 1;
    this.#used.values += values.length;
    this.flush();
    this.send({ figure: { shape, values: values.slice() } });
  }

  poll() {
    if (this.#held && performance.now() - this.#sentAt > BATCH_MS) this.flush();
  }

  flush() {
    if (this.#held) this.send({ printed: this.#held });
    this.#held = "";
    this.#sentAt = performance.now();
  }

  #omit(reason: string) {
    if (this.#omitted.has(reason)) return;
    this.#omitted.add(reason);
    this.flush();
    this.send({ omitted: reason });
  }
}
