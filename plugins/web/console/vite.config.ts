import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../../../dist/plugins/web/built",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licences.txt" },
  },
});
