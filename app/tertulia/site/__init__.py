"""What runs on the developer's machine: building the static site and serving it.

Nothing here reaches the page.
"""


class SiteError(Exception):
    """A failure whose message tells the person at the command line what to do."""
