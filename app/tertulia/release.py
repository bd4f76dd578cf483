"""The name under which a built site serves the library. A test holds it to pyproject.toml."""

WHEEL = "tertulia-0.1.0-py3-none-any.whl"
