"""One module for each ability of the browser."""
