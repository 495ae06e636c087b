"""An edition's metadata, and the words of its title page and imprint, for every format to set in its own way."""

from dataclasses import dataclass

from octavo_documents.languages import Languages
from octavo_documents.publication import Details, Publication
from octavo_documents.publishing import wording


@dataclass(frozen=True, slots=True)
class Front:
    own: Publication
    details: Details
    """The file's, with what the publication changes."""
    languages: Languages

    @property
    def words(self) -> wording.Words:
        return wording.words(self.languages.target)

    @property
    def statement(self) -> str:
        """That a machine translated it, and whether people reviewed that."""
        words = self.words
        return {"none": words.machine, "part": words.partly_reviewed, "all": words.reviewed}[self.own.review]

    @property
    def credit(self) -> str:
        return self.own.translator and self._labelled(self.words.translation, self.own.translator)

    @property
    def contents_title(self) -> str:
        return self.own.contents_title or self.words.contents

    def _labelled(self, label: str, text: str) -> str:
        return wording.labelled(label, text, self.languages.target)

    def title_page(self) -> dict[str, str]:
        details = self.details
        lines = {"author": details.author, "title": details.title, "subtitle": details.subtitle}
        return lines | {"credit": self.credit, "publisher": self.own.publisher}

    def imprint(self, isbn: str) -> list[str]:
        original = self.details.original_title and self._labelled(
            self.words.original_title, self.details.original_title
        )
        publisher = " ".join(filter(None, (self.own.publisher, self.own.published[:4])))
        lines = (
            original,
            self.credit,
            self.statement,
            *self.own.rights.splitlines(),
            publisher,
            isbn and f"ISBN {isbn}",
        )
        return [line for line in lines if line.strip()]
