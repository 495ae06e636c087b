"""`octavo tiers`, and the choice of one for a book."""

import click

from octavo.commands.calls import Call, argument

TIER = click.option("--tier", metavar="NAME", help="How it is translated, and at what price: see `octavo tiers`.")

tiers = Call(
    "tiers", "GET /v1/tiers", "The tiers on offer, in USD a million characters.", columns="name price steps description"
)
of_a_book = [
    Call(
        "tiers",
        "GET /v1/books/{book}/tiers",
        "Its exact price in each tier.",
        columns="name quote chosen steps description",
    ),
    Call("set-tier", "PUT /v1/books/{book}/tier", "Change its tier, while no job is open.", argument("tier")),
]
