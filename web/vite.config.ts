import { defineConfig } from "vite";

export default defineConfig({
  // The site works from any folder.
  base: "./",
  worker: { format: "es" },
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 800 },
});
