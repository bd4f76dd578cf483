"""The base of every error that a person may read."""

from tertulia.i18n import Label, t


class Problem(Exception):
    """An error whose sentence is in the catalogs, so it can be shown in any language."""

    def __init__(self, key: str, /, **fields: object) -> None:
        super().__init__(key)
        self.key = key
        self.fields = fields

    @property
    def label(self) -> Label:
        return t(self.key, **self.fields)

    def __str__(self) -> str:
        return str(self.label)


def explain(error: BaseException) -> Label:
    """A sentence for any error, expected or not."""
    if isinstance(error, Problem):
        return error.label
    return t("shell.unexpected", detail=str(error) or type(error).__name__)
