"""The routes of search and replacement."""

from typing import Any

from octavo_api.search import replacements
from octavo_api.search import service as search
from octavo_api.search.schemas import Replacement
from octavo_api.web.routing import Router

router = Router("Search")
_ONE = "/books/{book_id}/replacements/{replacement_id}"
_ACCEPTED: dict[int | str, Any] = {202: {"model": Replacement, "description": "Accepted, and not yet stored."}}

router.add("GET /books/{book_id}/search", search.search_book)
router.add("GET /books/{book_id}/pages/{number}/name-changes", search.list_name_changes)

router.add("POST /books/{book_id}/replacements", replacements.create_replacement, responses=_ACCEPTED)
router.add("GET /books/{book_id}/replacements", replacements.list_replacements)
router.add(f"GET {_ONE}", replacements.get_replacement)
router.add(f"POST {_ONE}/apply", replacements.apply_replacement, responses=_ACCEPTED)
router.add(f"DELETE {_ONE}", replacements.undo_replacement, responses=_ACCEPTED)
router.add(f"POST {_ONE}/glossary", replacements.add_replacement_to_glossary)
