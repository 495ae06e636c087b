"""What a workspace has besides its books and its wallet."""

from octavo.commands.calls import Call, group

GLOSSARY = "/v1/glossaries/{language}"

commands = [
    Call("languages", "GET /v1/languages", "The pairs of languages on offer."),
    group(
        "glossary",
        "Terms for all of the workspace's books into one language.",
        [
            Call("show", f"GET {GLOSSARY}", "Print them as CSV.", media_type="text/csv"),
            Call("set", f"PUT {GLOSSARY}", "Replace them with a CSV file.", media_type="text/csv"),
        ],
    ),
]
