// PyScript. Importing it runs the page's <script type="py">.
export { hooks } from "@pyscript/core";
