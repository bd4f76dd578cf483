// Takes the place of the IndexedDB maps in which PyScript remembers packages and mounted folders.
// Our page has neither. The real maps would keep Python from starting wherever storage is blocked,
// and would leave one more database behind with each deployment.
export default class extends Map {
  constructor() {
    super(); // without the name, which Map would take for entries
  }
  async sync() {}
  async close() {}
}
