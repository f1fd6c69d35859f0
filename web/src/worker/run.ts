// Instantiates a compiled program, links its routines, and calls it.

import { adapter, type Host, type Program, Session } from "../../bindings/compiler";
import type { Output } from "./output";

/** 1 GiB. Past it the program gets a `MemoryError`, before the browser would end the tab. */
const MAX_PAGES = 1 << 14;
/** What recursion may use of the engine's stack, by the program's own generous estimate. */
const STACK_BYTES = 1 << 20;

interface Exports {
  call(context: number, args: number, results: number, stackBytes: number): number;
  allocate(bytes: bigint, references: number, stride: number, zeroed: number): number;
}

let adapterModule: WebAssembly.Module | undefined;

/** Consumes `program`. `evaluate` is the compiler's raw export. Throws if the program traps. */
export function execute(program: Program, evaluate: WebAssembly.ImportValue, output: Output) {
  if (program.pages() > MAX_PAGES) throw new Error("MemoryError");
  const memory = new WebAssembly.Memory({ initial: program.pages(), maximum: MAX_PAGES });
  const module = new WebAssembly.Module(program.module().slice());
  let view = new Uint8Array();
  const bytes = () => {
    // Growing the memory empties its views.
    if (view.length === 0) view = new Uint8Array(memory.buffer);
    return view;
  };
  const host: Host = {
    memoryBytes: () => bytes().length,
    read: (address, into) => into.set(bytes().subarray(address, address + into.length)),
    write: (address, from) => bytes().set(from, address),
    allocate: (size, references) => exports.allocate(BigInt(size), references, size, 1),
    print: (text) => output.print(text),
    show: (shape, values) => output.show([...shape], values),
    poll: () => output.poll(),
    now: (isWall) => performance.now() + (isWall ? performance.timeOrigin : 0),
    entropy: (into) => into.set(crypto.getRandomValues(new Uint32Array(into.length))),
  };
  const session = new Session(program, host);

  adapterModule ??= new WebAssembly.Module(adapter().slice());
  const pure = new WebAssembly.Instance(adapterModule, { keelback: { evaluate, memory } }).exports;
  const keelback: WebAssembly.ModuleImports = { memory };
  for (const { name } of WebAssembly.Module.imports(module)) {
    const routine = session.routine(name);
    if (routine === undefined) continue;
    keelback[name] = pure[name] ?? ((words: number) => session.invoke(routine, words));
  }
  const exports = new WebAssembly.Instance(module, { keelback }).exports as unknown as Exports;

  try {
    const [context = 0, args = 0] = session.prepare();
    const start = performance.now();
    const succeeded = exports.call(context, args, 0, STACK_BYTES);
    const runMs = performance.now() - start;
    const failure = succeeded ? undefined : session.traceback(context);
    session.free();
    return { failure, runMs };
  } catch (cause) {
    if (!(cause instanceof RangeError && cause.message.includes("stack"))) throw cause;
    throw new Error("RecursionError: the browser's stack is exhausted", { cause });
  } finally {
    output.flush();
  }
}
