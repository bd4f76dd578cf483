"""What stands behind a `Session`: the browser's own model, or wllama."""
