"""The list of saved conversations, and what can be done with one or with all."""
