"""The playground."""

from tertulia.browser.dom import find
from tertulia.ui.app import App


class View:
    def __init__(self, app: App) -> None:
        self.root = find("#playground-view")

    def show(self) -> None:
        pass

    def hide(self) -> None:
        pass
