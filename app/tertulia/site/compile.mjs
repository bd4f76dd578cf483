// Unpacks an archive with each Python source compiled by the same Pyodide that will run it.
// The standard library loses its docstrings. Pyodide reads its own as it starts, so they stay.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const { modules, archive, out, stdlib } = JSON.parse(process.argv[2]);
const { loadPyodide } = await import(pathToFileURL(join(modules, "pyodide", "pyodide.mjs")));
// The same bytes from every build, and line numbers without columns.
const env = { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" };
const pyodide = await loadPyodide({ stdLibURL: stdlib, env });

pyodide.FS.writeFile("sources.zip", readFileSync(archive));
pyodide.globals.set("write", (name, data) => {
  mkdirSync(dirname(join(out, name)), { recursive: true });
  writeFileSync(join(out, name), data.toJs());
});
try {
  pyodide.runPython(`
    import importlib.util, marshal, zipfile

    with zipfile.ZipFile("sources.zip") as archive:
        for name in archive.namelist():
            data = archive.read(name)
            if name.endswith(".py"):
                whole = name.startswith(("pyodide/", "_pyodide/", "tertulia/"))
                code = compile(data, name, "exec", optimize=0 if whole else 2)
                name += "c"
                data = importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code)
            write(name, data)
  `);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
