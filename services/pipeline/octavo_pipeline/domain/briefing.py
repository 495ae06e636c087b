"""Which of a book's notes go with a page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from octavo_translation import notes
from octavo_translation.glossary import Glossary
from octavo_translation.notes import Notes
from octavo_translation.page import PageInput

MAIN_PEOPLE = 12
STORY_STRETCHES = 2
_MINOR_PEOPLE = 12
_STORY_CHARACTERS = 500


class Briefing:
    """Made once for each version of a book's notes."""

    def __init__(self, book_notes: Notes, glossary: Mapping[str, str]) -> None:
        self._notes = notes.under(book_notes, glossary)
        self._spellings = Glossary(self._notes.spellings())
        self._minor = {person.name: person for person in self._notes.people[MAIN_PEOPLE:]}
        self._minor_names = Glossary({name: it.name for it in self._minor.values() for name in (*it.aliases, it.name)})

    def brief(self, page: PageInput, summaries: Sequence[str]) -> PageInput:
        """`summaries` are of the stretches before the page's own, whose summary would tell what comes after the page.

        The main people go with every page: "she said" needs them most where no name is in sight.
        """
        main = self._notes.people[:MAIN_PEOPLE]
        near = dict.fromkeys(self._minor_names.on_page([*page.segments, page.before or ""]).values())
        people = [*main, *(self._minor[name] for name in list(near)[:_MINOR_PEOPLE])]
        names = {person.name for person in people}
        story = " ".join(summaries)
        return replace(
            page,
            from_notes=True,
            glossary=self._spellings.on_page(page.segments) | page.glossary,
            people=people,
            main_people=len(main),
            address=[pair for pair in self._notes.address if pair["from"] in names and pair["to"] in names],
            story=(story if len(story) <= _STORY_CHARACTERS else summaries[-1]) or None,
        )
