"""The routes and the console's views of all features, as one application."""

from fastapi import FastAPI

from octavo_api import console, openapi
from octavo_api.books.routes import router as books_routes
from octavo_api.books.views.book import router as books_book_views
from octavo_api.books.views.languages import router as books_languages_views
from octavo_api.books.views.library import router as books_library_views
from octavo_api.books.views.reading import router as books_reading_views
from octavo_api.comments.routes import router as comments_routes
from octavo_api.comments.views import router as comments_views
from octavo_api.editions.routes import router as editions_routes
from octavo_api.editions.views import router as editions_views
from octavo_api.exports.routes import router as exports_routes
from octavo_api.exports.views import router as exports_views
from octavo_api.guides.routes import router as guides_routes
from octavo_api.guides.views import router as guides_views
from octavo_api.history.routes import router as history_routes
from octavo_api.history.views import router as history_views
from octavo_api.invoices.routes import router as invoices_routes
from octavo_api.invoices.views import router as invoices_views
from octavo_api.members.routes import router as members_routes
from octavo_api.members.views.mailed_links import router as members_mailed_links_views
from octavo_api.members.views.people import router as members_people_views
from octavo_api.members.views.settings import router as members_settings_views
from octavo_api.members.views.sign_in import router as members_sign_in_views
from octavo_api.notes.routes import router as notes_routes
from octavo_api.notes.views import router as notes_views
from octavo_api.notifications.routes import router as notifications_routes
from octavo_api.notifications.views import router as notifications_views
from octavo_api.openapi.views import router as openapi_views
from octavo_api.operator.routes import router as operator_routes
from octavo_api.operator.views.health import router as operator_health_views
from octavo_api.operator.views.money import router as operator_money_views
from octavo_api.operator.views.workspaces import router as operator_workspaces_views
from octavo_api.pages.routes import router as pages_routes
from octavo_api.pages.views import router as pages_views
from octavo_api.review.routes import router as review_routes
from octavo_api.review.views import router as review_views
from octavo_api.search.routes import router as search_routes
from octavo_api.search.views import router as search_views
from octavo_api.series.routes import router as series_routes
from octavo_api.series.views.guide import router as series_guide_views
from octavo_api.series.views.series import router as series_views
from octavo_api.shop.routes import router as shop_routes
from octavo_api.shop.views import router as shop_views
from octavo_api.wallet.routes import router as wallet_routes
from octavo_api.wallet.views import router as wallet_views
from octavo_api.web import probes, problems
from octavo_api.web.body_limit import BodyLimit
from octavo_api.web.context import Api
from octavo_api.workspace.routes import router as workspace_routes
from octavo_api.workspace.views import router as workspace_views

# Routes are tried in order, and most requests ask for a book's status.
ROUTES = [
    books_routes,
    pages_routes,
    history_routes,
    search_routes,
    guides_routes,
    notes_routes,
    comments_routes,
    review_routes,
    series_routes,
    exports_routes,
    editions_routes,
    members_routes,
    wallet_routes,
    invoices_routes,
    workspace_routes,
    shop_routes,
    notifications_routes,
    operator_routes,
]
VIEWS = [
    books_book_views,
    books_languages_views,
    books_library_views,
    books_reading_views,
    comments_views,
    editions_views,
    exports_views,
    guides_views,
    history_views,
    invoices_views,
    members_mailed_links_views,
    members_people_views,
    members_settings_views,
    members_sign_in_views,
    notes_views,
    notifications_views,
    openapi_views,
    operator_health_views,
    operator_money_views,
    operator_workspaces_views,
    pages_views,
    review_views,
    search_views,
    series_guide_views,
    series_views,
    shop_views,
    wallet_views,
    workspace_views,
]


class _Documented(FastAPI):
    def openapi(self) -> dict[str, object]:
        self.openapi_schema = self.openapi_schema or openapi.complete(super().openapi())
        return self.openapi_schema


def routed() -> FastAPI:
    """The routes alone, which is all that the OpenAPI document needs."""
    app = _Documented(openapi_url=None, redirect_slashes=False, generate_unique_id_function=lambda route: route.name)
    for router in ROUTES:
        app.include_router(router)
    for views in (probes.router, *VIEWS):
        app.include_router(views, include_in_schema=False)
    return app


def create_app(api: Api) -> FastAPI:
    app = routed()
    app.state.api = api
    app.mount("/static", console.static_files())
    problems.install(app, console.respond)
    app.add_middleware(BodyLimit, settings=api.settings)
    return app
