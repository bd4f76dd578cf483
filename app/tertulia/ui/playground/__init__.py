"""The playground: one chat, and the set-up that shapes it."""
