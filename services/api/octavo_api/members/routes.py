"""The routes of people and keys."""

from octavo_api.members import api_keys, sign_in_address
from octavo_api.members import service as members
from octavo_api.web.routing import Router

router = Router("People and keys")

router.add("GET /members", members.list_members)
router.add("POST /members", members.invite_member, status_code=201)
router.add("PUT /members/{member_id}", members.change_member)
router.add("DELETE /members/{member_id}", members.remove_member)
router.add("POST /members/{member_id}/invitation", members.resend_invitation)
router.add("GET /activity", members.list_activity)

router.add("GET /keys", api_keys.list_keys)
router.add("POST /keys", api_keys.create_key, status_code=201)
router.add("POST /keys/{key_id}/rotate", api_keys.rotate_key, status_code=201)
router.add("DELETE /keys/{key_id}", api_keys.revoke_key)
router.add(
    "POST /admin/workspaces/{workspace_id}/keys", api_keys.create_workspace_key, status_code=201, tags=["Operator"]
)
router.add("POST /sign-in-links", api_keys.create_sign_in_link, status_code=201)

router.add("GET /sign-in-address", sign_in_address.get_sign_in_address)
router.add("PUT /sign-in-address", sign_in_address.change_sign_in_address)
router.add("DELETE /sign-in-address/change", sign_in_address.cancel_sign_in_address_change)
