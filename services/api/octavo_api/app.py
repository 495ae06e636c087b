import importlib
import pkgutil
from importlib.metadata import version

from fastapi import FastAPI

from octavo_api import problems, routes
from octavo_api.body_limit import BodyLimit
from octavo_api.context import Api


def create_app(api: Api) -> FastAPI:
    app = FastAPI(title="Octavo", version=version("octavo"), redoc_url=None, redirect_slashes=False)
    app.state.api = api
    problems.install(app)
    app.add_middleware(BodyLimit, settings=api.settings)
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(importlib.import_module(f"{routes.__name__}.{module.name}").router)
    return app
