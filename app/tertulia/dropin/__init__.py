"""The Python side of `language-model.js`: Web IDL conversion, and the Prompt API's calls."""
