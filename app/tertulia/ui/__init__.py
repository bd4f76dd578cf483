"""The views. They draw state and pass on what a person does; they hold no rules."""
