// PyScript. Importing it runs the page's <script type="py">.
import { hooks } from "@pyscript/core";

// PyScript would join its worker hooks with `Function`, which our policy forbids. We start no
// Python workers.
hooks.worker.onBeforeRunAsync.clear();

export { hooks };
