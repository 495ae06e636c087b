"""A PDF's own pages."""

from octavo.client.editing import Editing, book_path
from octavo.client.models import Resource


class Fit(Resource):
    pages: int
    added_pages: int
    continued_pages: list[int]
    """The PDF's pages whose text goes on in the added ones."""
    smallest_scale: float
    full_size_share: float


class Layouts(Editing):
    def fit(self, book_id: str) -> Fit:
        """How the translation fits into its PDF's own pages."""
        return Fit(**self.request("GET", f"{book_path(book_id)}/layout"))

    def page_picture(self, book_id: str, number: int, *, translated: bool = False) -> bytes:
        """A PNG of the PDF's page: as it came, or as the original layout will show it."""
        params = {"translated": translated or None}
        return self.send("GET", f"{book_path(book_id)}/pages/{number}/picture", params=params).content
