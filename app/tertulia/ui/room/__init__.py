"""The room, shown as a messenger."""
