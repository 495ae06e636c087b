"""The routes of the shop."""

from octavo_api.shop import free_work, terms
from octavo_api.shop import service as shop
from octavo_api.web.routing import Router

router = Router("Shop")

router.add("GET /shop", shop.get_shop)
router.add("GET /estimates", shop.estimate_price)
router.add("GET /terms-acceptance", terms.get_terms_acceptance)
router.add("PUT /terms-acceptance", terms.accept_terms)
router.add("GET /limits", free_work.get_limits)
