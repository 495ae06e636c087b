"""`octavo sign-in-address`, `workspace`, `shop` and `estimate`."""

import click

from octavo.commands.calls import JSON, Call, argument, group, option
from octavo.output import say, show

ADDRESS = "/v1/sign-in-address"

sign_in_address = group(
    "sign-in-address",
    "The email address that signs in to the web console.",
    [
        Call("change", f"PUT {ADDRESS}", "Change it, once the old and the new address confirm.", argument("email")),
        Call("cancel-change", f"DELETE {ADDRESS}/change", "Keep the present one."),
    ],
    default=Call("show", f"GET {ADDRESS}", "The address, and any change that waits to be confirmed."),
)


@click.command()
@click.option("--confirm", metavar="ID", help="The workspace's ID. Without it, you are asked for it.")
@JSON
def erase(confirm: str | None, as_json: bool) -> None:
    """Erase it, for good."""
    from octavo.client import Client

    with Client() as client:
        if not confirm:
            erasure = client.erasure()
            say(erasure.message)
            confirm = click.prompt(f"To erase this workspace, type its ID ({erasure.id})", err=True)
        show(client.erase_workspace(str(confirm)).model_dump(mode="json"), as_json=as_json)


commands = [
    sign_in_address,
    group(
        "workspace",
        "The workspace as a whole.",
        [
            Call("limits", "GET /v1/limits", "How much it may store and have read."),
            Call("export", "GET /v1/workspace/export", "Save all that it has, as a zip.", saves=True),
            Call("erasure", "GET /v1/workspace/erasure", "What erasing it would do."),
            erase,
        ],
        default=Call("show", "GET /v1/workspace", "Its ID and name."),
    ),
    group(
        "shop",
        "Who sells the translations, and on what terms.",
        [
            Call("terms", "GET /v1/terms-acceptance", "Whether you have accepted the present terms."),
            Call("accept-terms", "PUT /v1/terms-acceptance", "Accept that version of them.", argument("version")),
        ],
        default=Call("show", "GET /v1/shop", "Its name, its terms, and who sees a book's text."),
    ),
    Call(
        "estimate",
        "GET /v1/estimates",
        "What a book of some length would cost in each tier.",
        option("--words", "Its length in words.", type=int),
        option("--characters", "Or in characters.", type=int),
        columns="tier price",
    ),
]
