"""The rules of the Prompt API, with no browser in them."""
