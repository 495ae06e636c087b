"""How the parts of a Word document refer to each other."""

import posixpath

from octavo_documents.archive import Archive
from octavo_documents.limits import Limits
from octavo_documents.markup import parse_xml


def relationships(archive: Archive, part: str, limits: Limits) -> dict[str, tuple[str, str]]:
    """By ID, the kind of each relationship and its target: a member of the archive, or an address for a link."""
    folder, file = posixpath.split(part)
    name = archive.find(posixpath.join(folder, "_rels", f"{file}.rels"))
    found = {}
    for entry in parse_xml(archive.markup(name), limits).root.iter("{*}Relationship") if name else ():
        kind, target = entry.get("Type", "").rpartition("/")[2], entry.get("Target", "")
        if resolved := target if kind == "hyperlink" else archive.find(target, part):
            found[entry.get("Id", "")] = (kind, resolved)
    return found
