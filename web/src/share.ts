// Share links. `docs/playground.md` defines their format.

const VERSION = "v1";
const MAX_SOURCE_BYTES = 1 << 20;

export async function toFragment(source: string) {
  const plain = new Blob([source]);
  if (plain.size > MAX_SOURCE_BYTES) throw new Error("A link holds at most 1 MiB of code.");
  const packed = plain.stream().pipeThrough(new CompressionStream("deflate-raw"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** The source in a fragment, or undefined if it is not a share link's. */
export async function fromFragment(fragment: string) {
  const [, version, payload = ""] = /^#(v\d+)=(.*)/.exec(fragment) ?? [];
  if (!version) return undefined;
  if (version !== VERSION) throw new Error("This link is for another version of the playground.");
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_SOURCE_BYTES) output.error();
      else output.enqueue(chunk);
    },
  });
  try {
    const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const packed = new Blob([Uint8Array.from(binary, (byte) => byte.charCodeAt(0))]).stream();
    const plain = packed.pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(limit);
    return await new Response(plain).text();
  } catch {
    const isLarge = size > MAX_SOURCE_BYTES;
    throw new Error(
      `This link ${isLarge ? "holds more than 1 MiB of code" : "is damaged or cut short"}.`,
    );
  }
}
