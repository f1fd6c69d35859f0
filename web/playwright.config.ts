import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const port = Number(process.env.PORT ?? 4317);

export default defineConfig({
  testDir: "tests",
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    baseURL: `http://127.0.0.1:${port}/`,
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    },
  },
  webServer: { command: `vite preview --host 127.0.0.1 --port ${port} --strictPort`, port },
});
