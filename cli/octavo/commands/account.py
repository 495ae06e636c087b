"""`octavo sign-in-address`"""

from octavo.commands.calls import Call, argument, group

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
