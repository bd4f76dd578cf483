// Bundles app/web with esbuild, and prints the files that went in.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const { modules, web, out, assets } = JSON.parse(process.argv[2]);
const esbuild = createRequire(modules)("esbuild");

const shared = {
  absWorkingDir: web,
  nodePaths: [modules],
  bundle: true,
  minify: true,
  metafile: true,
  charset: "utf8",
  legalComments: "none", // notices.html has them in full
  logLevel: "error",
  define: { ASSETS: JSON.stringify(assets) },
};
const files = (folder, ending) =>
  readdirSync(join(web, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => `./${folder}/${name}`)
    .sort((a, b) => b.endsWith("/base.css") - a.endsWith("/base.css") || (a < b ? -1 : 1));

// PyScript's editor, terminal and parsers, none of which our page uses, become empty modules.
const extras = /^\.\.?\/(3rd-party\/|plugins\/(py-|donkey)|pyodide_graph)/;
const withoutPyScriptExtras = {
  name: "without-pyscript-extras",
  setup(build) {
    build.onResolve({ filter: extras }, () => ({ path: "extra", namespace: "empty" }));
    build.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "" }));
  },
};

const results = await Promise.all(
  [
    {
      entryPoints: files("js", ".js"),
      outdir: join(out, "assets", "js"),
      format: "esm",
      alias: {
        "@webreflection/idb-map": "./boot/no-database.js",
        "@webreflection/idb-map/sync": "./boot/no-database.js",
      },
      external: ["node:*", "ws"], // Pyodide's branches for Node
      plugins: [withoutPyScriptExtras],
    },
    { entryPoints: files(".", "language-model.js"), outdir: join(out, "root"), format: "esm" },
    { entryPoints: files(".", "sw.js"), outdir: join(out, "root") },
    // An old browser must be able to parse this one, so that it can say what is missing.
    {
      entryPoints: ["boot.js"],
      outdir: out,
      target: "es2017",
      supported: { "dynamic-import": true },
    },
    {
      stdin: {
        contents: files("css", ".css").map((name) => `@import "${name}";`).join(""),
        loader: "css",
        resolveDir: web,
      },
      outfile: join(out, "assets", "app.css"),
      loader: { ".woff2": "file", ".svg": "dataurl" },
    },
  ].map((options) => esbuild.build({ ...shared, ...options })),
).catch(() => process.exit(1)); // esbuild has said why

console.log(JSON.stringify(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))));
