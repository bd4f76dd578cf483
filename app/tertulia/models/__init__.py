"""Which models there are, what suits this device, and what is stored on it."""
