"""The controls of a set-up, for the playground and the lab."""
