"""The Python library: sessions for other people's PyScript pages."""
