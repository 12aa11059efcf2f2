import { basename } from "node:path";

export default {
  base: "./",
  css: {
    // Names such as `Grid_tile` can be read in the browser's tools, and selected by tests.
    modules: { generateScopedName: (name, file) => `${basename(file, ".module.css")}_${name}` },
  },
  // Without this, the tests would read every style sheet as empty.
  test: { css: true },
  build: {
    outDir: "../static",
    emptyOutDir: true,
    chunkSizeWarningLimit: 1500,
    license: { fileName: "assets/licences.md" },
    // Libraries mark themselves "use client", which means nothing without a rendering server.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
};
