// What the page and its workers say to each other. Positions count UTF-16 units, and lines from 1.

/** Something said about a range of the source. */
export interface Note {
  from: number;
  to: number;
  text: string;
}

export interface Analysis {
  /** The first is where the error is. Empty if the source compiled. */
  errors: Note[];
  /** The type of a variable, at each place where it is bound. */
  types: Note[];
  remarks: Note[];
  compileMs: number;
}

export interface Listing {
  text: string;
  /** The source line that each line came from, or 0. */
  origins: ArrayLike<number>;
}

export interface Figure {
  shape: number[];
  values: Float64Array;
}

export interface Outcome {
  /** A diagnostic or a traceback. */
  failure?: string | undefined;
  times?: { compileMs: number; runMs: number };
}

/** What a worker does with a source. All but `analyze` and `run` give null if it has errors. */
export interface Jobs {
  analyze: Analysis;
  ir: Listing | null;
  wasm: Listing | null;
  module: Uint8Array<ArrayBuffer> | null;
  run: Outcome;
}

export interface Request {
  job: keyof Jobs;
  source: string;
  compiler: WebAssembly.Module;
}

export type Emitted = { printed: string } | { figure: Figure } | { omitted: string };

/** After `crashed`, the worker is of no more use. */
export type Reply = Emitted | { result: Jobs[keyof Jobs] } | { crashed: string };
