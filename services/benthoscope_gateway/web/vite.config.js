export default {
  base: "./",
  build: {
    outDir: "../static",
    emptyOutDir: true,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "assets/licences.md" },
    // Libraries mark themselves "use client", which means nothing without a rendering server.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
};
