import importlib
import pkgutil
from types import ModuleType

from fastapi import APIRouter, FastAPI

from octavo_api import console, ignored, openapi, problems, routes
from octavo_api.body_limit import BodyLimit
from octavo_api.console import views
from octavo_api.context import Api


class _Documented(FastAPI):
    def openapi(self) -> dict[str, object]:
        self.openapi_schema = self.openapi_schema or openapi.complete(super().openapi())
        return self.openapi_schema


def routed() -> FastAPI:
    """The routes alone, which is all that the OpenAPI document needs."""
    app = _Documented(openapi_url=None, redirect_slashes=False, generate_unique_id_function=lambda route: route.name)
    for package in (routes, views):
        for router in routers(package):
            of_api = package is routes
            app.include_router(router, include_in_schema=of_api, dependencies=[ignored.CHECK] if of_api else [])
    return app


def routers(package: ModuleType) -> list[APIRouter]:
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    names.sort(key=lambda name: name != "books")  # routes are tried in order, and most requests ask for a book's status
    return [importlib.import_module(f"{package.__name__}.{name}").router for name in names]


def create_app(api: Api) -> FastAPI:
    app = routed()
    app.state.api = api
    app.mount("/static", console.static_files())
    problems.install(app, console.respond)
    app.add_middleware(BodyLimit, settings=api.settings)
    return app
