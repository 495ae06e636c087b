"""A feature's table of API routes."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter

from octavo_api.web import ignored


class Router(APIRouter):
    """Most service functions take just what a route parses, so they are added as they are, with no function in between."""

    def __init__(self, tag: str) -> None:
        super().__init__(prefix="/v1", tags=[tag], dependencies=[ignored.CHECK])

    def add(self, route: str, function: Callable[..., Any], **options: Any) -> None:
        method, path = route.split()
        self.add_api_route(path, function, methods=[method], **options)
