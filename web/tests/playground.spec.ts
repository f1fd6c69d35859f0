import { readdirSync, readFileSync, statSync } from "node:fs";
import { deflateRawSync, gzipSync } from "node:zlib";
import { expect, type Page, test } from "@playwright/test";

/** Made by the first version of the format. It must open for as long as the playground exists. */
const STORED_LINK = "#v1=KyjKzCvRUEpOTDu8UklHwUxBS8FckwsA";

const link = (source: string) => `#v1=${deflateRawSync(source).toString("base64url")}`;
const editor = (page: Page) => page.getByRole("textbox", { name: "Python source" });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const tab = (page: Page, name: string) => page.getByRole("tab", { name });

async function write(page: Page, source: string) {
  await editor(page).press("Control+a");
  await page.keyboard.insertText(source);
}

async function run(page: Page, source: string) {
  await write(page, source);
  await page.keyboard.press("Control+Enter");
  return page.locator("#output");
}

test("it opens on a working example, and every example runs from the site's own files", async ({
  page,
  baseURL,
}) => {
  const problems: string[] = [];
  page.on(
    "request",
    (request) => request.url().startsWith(`${baseURL}`) || problems.push(request.url()),
  );
  page.on("pageerror", (error) => problems.push(error.message));
  await page.goto("");
  const output = page.locator("#output");
  await expect(output.locator("canvas")).toBeVisible();
  await expect(page.locator("#times")).toHaveText(/Compiled in .* ran in/);

  const examples = {
    "Heat equation": "The middle is at 24 degrees",
    "N-body": "The first body ends at x = 0.1020",
    Fusion: "400 × 800 values",
    "Callable class": "is 0.010329",
    "Caught errors": /21! does not fit.*Ten ones make 10.0.*line 20, in total.*IndexError/s,
  };
  for (const [title, expected] of Object.entries(examples)) {
    await button(page, title).click();
    await expect(output).toContainText(expected);
  }
  expect(problems).toEqual([]);
});

test("errors are underlined in place, and hovering shows types", async ({ page }) => {
  await page.goto(link('print("é🐍")\nprint(missing)\n'));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("missing");
  await expect(page.locator("#status")).toContainText("Line 2:");
  await expect(button(page, "Download .wasm")).toBeDisabled();

  await write(page, "def half(n):\n    part = n / 2\n    return part\nprint(half(len('é🐍')))\n");
  await expect(page.locator("#status")).toContainText("Compiled in");
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await editor(page)
    .getByText("return part")
    .hover({ position: { x: 105, y: 10 } });
  await expect(page.locator(".cm-type")).toHaveText("part: float64");
});

test("the panes are linked to source lines, and a fused loop uses SIMD", async ({ page }) => {
  const lines = [
    "import numpy as np",
    "def f(x):",
    "    y = np.sqrt(x * x + 1.0)",
    "    return y",
    "print(f(np.random.rand(999))[np.random.randint(2000)])",
  ];
  await page.goto(link(lines.join("\n")));
  await editor(page).getByText("sqrt").click();
  await tab(page, "Output").press("ArrowRight");
  await expect(page.locator("#remarks button", { hasText: "fused" }).first()).toBeVisible();
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("#types .cm-linked").first()).toContainText("# y: ");
  for (const pane of ["ir", "wasm"]) {
    await page.locator(`#tab-${pane}`).click();
    await page.locator(`#${pane} .cm-linked`).first().click();
    await expect(page.locator("#editor .cm-linked")).toContainText("np.sqrt");
  }
  await page.keyboard.press("Control+f");
  await page.keyboard.type("f64x2.sqrt");
  await page.keyboard.press("Enter");
  await expect(page.locator("#wasm .cm-linked", { hasText: "f64x2.sqrt" }).first()).toBeVisible();
});

test("routines read and write the program's memory", async ({ page }) => {
  await page.goto(STORED_LINK);
  const output = await run(
    page,
    `import math, time
import numpy as np
start = time.perf_counter()
np.random.seed(1)
values = np.random.rand(3)
print(np.sort(values), f"{math.gamma(values[0] + 4):.6f}")
print(np.linalg.solve(np.array([[2.0, 0.0], [0.0, 4.0]]), np.ones(2)))
print(time.perf_counter() >= start)
`,
  );
  await expect(output).toHaveText(
    "[1.14374817e-04 4.17022005e-01 7.20324493e-01] 10.374523 [0.5 0.25] True",
  );
});

test("the page outlives endless loops, floods, recursion, lack of memory and traps", async ({
  page,
}) => {
  await page.goto(STORED_LINK);
  const output = await run(page, "print('started')\nwhile True:\n    pass\n");
  await expect(output).toHaveText("started");
  await button(page, "Stop").click();
  await expect(output).toContainText("Stopped.");

  await run(page, "while True:\n    print('x' * 99)\n");
  await expect(output).toContainText("is not shown");
  await button(page, "Stop").click();

  await run(page, "import numpy as np\nx = np.ones(200_000_000)\nx[5] = 2\nprint(np.sort(x)[0])");
  await expect(output).toContainText("MemoryError");
  await run(page, "def f(n):\n    return f(n + 1) + f(n + 2) if n else 0\nprint(f(1))");
  await expect(output).toContainText("RecursionError");
  await run(
    page,
    "import numpy as np\nfrom keelback import njit\n@njit(boundscheck=False)\ndef f(x):\n    return x[10**8]\nprint(f(np.random.rand(2)))",
  );
  await expect(output).toContainText("memory access out of bounds");
  await run(page, "print(6 * 7)");
  await expect(output).toHaveText("42");
});

test("a compiler that crashes is reported and replaced", async ({ page }) => {
  // The compiler's first act is to take in the source, so a failure there stands for a panic.
  await page.route("**/assets/main-*.js", async (route) => {
    const crash = `const at = String.prototype.charCodeAt;
      String.prototype.charCodeAt = function (index) {
        if (this == "crash") throw new Error("panicked");
        return at.call(this, index);
      };`;
    const response = await route.fetch();
    await route.fulfill({ response, body: crash + (await response.text()) });
  });
  await page.goto(link("crash"));
  await expect(page.locator("#status")).toContainText("The compiler failed");
  await expect(await run(page, "print(6 * 7)")).toHaveText("42");
  await expect(page.locator("#status")).toContainText("Compiled in");
});

test("links, drafts and the theme come back, and text never becomes markup", async ({ page }) => {
  await page.goto(STORED_LINK);
  await expect(editor(page)).toHaveText('print("café", 6 * 7)');

  const markup = "<img id=injected src=x>";
  const source = `print("${markup}"); raise ValueError("${markup}")`;
  await expect(await run(page, source)).toContainText(`ValueError: ${markup}`);
  await expect(page.locator("#injected")).toHaveCount(0);

  await button(page, "Switch theme").click();
  await page.reload();
  await expect(editor(page)).toHaveText(source);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");

  await button(page, "Share").click();
  await expect(page).toHaveURL(/#v1=/);
  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await expect(editor(page)).toHaveText(source);

  const refused = {
    "#v1=AAAA!": "damaged",
    "#v9=AAAA": "another version",
    [link(" ".repeat(2 ** 21))]: "more than 1 MiB",
  };
  for (const [fragment, reason] of Object.entries(refused)) {
    await page.goto(fragment);
    await expect(page.getByRole("alert")).toContainText(reason);
    await expect(editor(page)).toHaveText(source);
  }
});

test("on a phone everything fits, and the download is a module", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto(STORED_LINK);
  await button(page, "Run").click();
  await expect(page.getByText("café 42")).toBeInViewport();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download .wasm").click(),
  ]);
  const module = new WebAssembly.Module(readFileSync(await download.path()));
  expect(WebAssembly.Module.exports(module).map(({ name }) => name)).toContain("call");
});

test("the site is at most 4 MB gzipped", () => {
  const paths = readdirSync("dist", { recursive: true }).map((name) => `dist/${name}`);
  const sizes = paths
    .filter((path) => statSync(path).isFile())
    .map((path) => gzipSync(readFileSync(path)).length);
  expect(sizes.reduce((total, size) => total + size)).toBeLessThanOrEqual(4_000_000);
});
