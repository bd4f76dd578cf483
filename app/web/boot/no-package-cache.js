// Takes the place of the IndexedDB map in which PyScript remembers installed packages. Our page
// installs none. The real map would keep Python from starting wherever storage is blocked, and
// would leave one more database behind with each deployment.
export default class extends Map {
  constructor() {
    super(); // without the name, which Map would take for entries
  }
  async sync() {}
  async close() {}
}
