// Pyodide cannot raise a subclass of DOMException, such as QuotaExceededError: awaiting a promise
// that rejects with one never ends. So the outcome of a call reaches Python as a plain value.
export async function settle(target, method, ...given) {
  try {
    return { value: await target[method](...given) };
  } catch (error) {
    const { name, message = String(error), requested, quota } = Object(error);
    return { error: { name, message, requested, quota } };
  }
}
