// What the build wrote into the page for the boot script.
const read = (id) => JSON.parse(document.getElementById(id).textContent);

export const { assets } = read("tertulia-site");
export const { messages, files } = read("tertulia-boot");
