"""Who accepted which terms. Each acceptance is an entry of the activity log, and its text is kept by its version."""

from octavo_api.access import activity
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.shop.schemas import Acceptance, Consent
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem
from octavo_messaging.envelope import derived_id


def _entry_id(actor: Actor, version: str | None) -> str:
    return derived_id("terms", actor.workspace_id, actor.member_id or actor.key_id or actor.name, version)


@requires(Permission.READ)
async def get_terms_acceptance(api: Context, actor: Caller) -> Acceptance:
    """Whether you have accepted the present terms."""
    version = api.shop.terms_version
    row = version and await api.look_up(
        "SELECT created_at FROM activity WHERE id = %(id)s", id=_entry_id(actor, version)
    )
    return Acceptance(version=version, accepted_at=row.created_at if row else None)


@requires(Permission.READ)
async def accept_terms(api: Context, actor: Caller, consent: Consent) -> Acceptance:
    """Accept the terms. The console asks each person to, and again when they change; a key works without."""
    if consent.version != (version := api.shop.terms_version):
        raise Problem(409, "other_terms", "Those are not the present terms. Read them again, and accept those.")
    keep = "INSERT INTO terms VALUES (%(version)s, %(text)s) ON CONFLICT DO NOTHING"
    await api.run(lambda tx: tx.execute(keep, version=version, text=api.shop.texts["terms"]))
    await api.run(activity.record, actor.workspace_id, "terms_accepted", version, entry_id=_entry_id(actor, version))
    return await get_terms_acceptance(api, actor)


async def are_due(api: Api, actor: Actor) -> bool:
    acceptance = await get_terms_acceptance(api, actor)
    return acceptance.version is not None and acceptance.accepted_at is None


async def require_accepted(api: Api, actor: Actor) -> None:
    if await are_due(api, actor):
        raise Problem(409, "terms_not_accepted", "Our terms are new to you. Open Books to read and accept them first.")
