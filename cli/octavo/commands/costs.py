"""`octavo admin engines`, `cost` and `margins`."""

from typing import Any
from urllib.parse import quote

import click

from octavo.commands.calls import JSON, Call
from octavo.output import show

engines = Call(
    "engines",
    "GET /v1/admin/engines",
    "Each engine's state, and what to mend.",
    columns="name kind state open window tiers remedy",
)


@click.command()
@click.argument("book")
@JSON
def cost(book: str, as_json: bool) -> None:
    """What one book earned and cost, by engine and step."""
    from octavo.client.session import Session

    with Session(admin=True) as api:
        report = api.request("GET", f"/v1/admin/books/{quote(book, safe='')}/cost")
    if not as_json:
        show({name: value for name, value in report.items() if name != "items"}, as_json=False)
        click.echo()
    show(report, as_json=as_json)


@click.command()
@click.option("--by", type=click.Choice(["book", "tier", "engine"]), default="book", help="Default: book.")
@click.option("--since", metavar="YYYY-MM-DD", help="Default: 30 days ago.")
@click.option("--until", metavar="YYYY-MM-DD", help="Default: today.")
@click.option("--limit", type=click.IntRange(1), help="Show no more than this many.")
@JSON
def margins(as_json: bool, limit: int | None, **query: Any) -> None:
    """Revenue, cost and margin by book, tier or engine, worst first."""
    from octavo.client.session import Session

    with Session(admin=True) as api:
        report = api.listing("/v1/admin/margins", query, limit)
    names = ["book_id", "workspace_name"] if query["by"] == "book" else [query["by"]]
    if not as_json:
        rows = [item | {names[0]: item[names[0]] or "(test sentences)"} for item in report["items"]]
        report["items"] = [*rows, report["total"] | {names[0]: "total"}]
    show(report, as_json=as_json, columns=[*names, "pages", "calls", "revenue", "cost", "margin"])
