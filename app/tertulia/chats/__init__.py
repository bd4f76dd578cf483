"""Conversations: their shape, how they go on, and how they are kept."""
