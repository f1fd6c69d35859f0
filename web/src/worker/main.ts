// A worker: it compiles sources, and runs them.

import {
  Compilation,
  initSync,
  type Listing,
  type Note,
  type Program,
} from "../../bindings/compiler";
import type { Jobs, Reply, Request } from "../protocol";
import { Output } from "./output";
import { execute } from "./run";

const reply = (message: Reply) => postMessage(message);

self.onmessage = ({ data: { job, source, compiler } }: MessageEvent<Request>) => {
  try {
    const { evaluate } = initSync({ module: compiler });
    reply({ result: jobs[job](source, evaluate) });
  } catch (error) {
    // Rust's frames were not unwound, so nothing in the compiler's memory can be trusted.
    reply({ crashed: error instanceof Error ? error.message : `${error}` });
  }
};

const jobs: {
  [Job in keyof Jobs]: (source: string, evaluate: WebAssembly.ImportValue) => Jobs[Job];
} = {
  analyze(source) {
    const { compilation, compileMs } = compile(source);
    const errors = plainNotes(source, compilation.errors());
    const program = compilation.intoProgram();
    const types = plainNotes(source, program?.types() ?? []);
    const remarks = plainNotes(source, program?.remarks() ?? []).sort((a, b) => a.from - b.from);
    program?.free();
    return { errors, types, remarks, compileMs };
  },
  ir: (source) => inspect(source, (program) => plainListing(program.ir())),
  wasm: (source) => inspect(source, (program) => plainListing(program.wasm())),
  module: (source) => inspect(source, (program) => program.download().slice()),
  run(source, evaluate) {
    const { compilation, compileMs } = compile(source);
    const report = compilation.report();
    const program = compilation.intoProgram();
    if (!program) return { failure: report };
    const { failure, runMs } = execute(program, evaluate, new Output(reply));
    return { failure, times: { compileMs, runMs } };
  },
};

function compile(source: string) {
  const start = performance.now();
  try {
    return { compilation: new Compilation(source), compileMs: performance.now() - start };
  } catch (cause) {
    throw new Error(`The compiler failed: ${cause}`, { cause });
  }
}

function inspect<Result>(source: string, read: (program: Program) => Result) {
  const program = compile(source).compilation.intoProgram();
  if (!program) return null;
  const result = read(program);
  program.free();
  return result;
}

function plainListing(listing: Listing) {
  const { text, origins } = listing;
  listing.free();
  return { text, origins };
}

function plainNotes(source: string, notes: Note[]) {
  // The compiler counts UTF-8 bytes, and the editor UTF-16 units.
  const units = [0];
  for (const byte of new TextEncoder().encode(source)) {
    const starts = byte >= 0xf0 ? 2 : Number((byte & 0xc0) !== 0x80);
    units.push((units.at(-1) ?? 0) + starts);
  }
  return notes.map((note) => {
    const { from, to, text } = note;
    note.free();
    return { from: units[from] ?? source.length, to: units[to] ?? source.length, text };
  });
}
