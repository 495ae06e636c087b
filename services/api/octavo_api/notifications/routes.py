"""The routes of the inbox, mail and webhooks."""

from octavo_api.notifications import channels, deliveries, inbox
from octavo_api.notifications.schemas import ACCEPTED
from octavo_api.web.routing import Router

router = Router("Notifications")

router.add("GET /notifications", inbox.list_notifications)
router.add("POST /notifications/read", inbox.mark_notifications_read)

router.add("GET /notification-settings", channels.get_notification_settings)
router.add("PUT /notification-settings", channels.set_notification_settings)
router.add("POST /notification-settings/confirmation", channels.resend_confirmation)
router.add("GET /webhook-endpoints", channels.list_webhook_endpoints)
router.add("POST /webhook-endpoints", channels.add_webhook_endpoint, status_code=201)
router.add("GET /webhook-endpoints/{endpoint_id}", channels.get_webhook_endpoint)
router.add("PUT /webhook-endpoints/{endpoint_id}", channels.change_webhook_endpoint)
router.add("DELETE /webhook-endpoints/{endpoint_id}", channels.delete_webhook_endpoint)
router.add("POST /webhook-endpoints/{endpoint_id}/rotate-secret", channels.rotate_webhook_secret)

router.add("GET /deliveries", deliveries.list_deliveries)
router.add("GET /admin/deliveries", deliveries.list_operator_deliveries, tags=["Operator"])
router.add("GET /deliveries/{delivery_id}", deliveries.get_delivery)
router.add("POST /deliveries/{delivery_id}/redeliver", deliveries.redeliver, status_code=201, responses=ACCEPTED)
router.add(
    "POST /webhook-endpoints/{endpoint_id}/test", deliveries.send_test_webhook, status_code=201, responses=ACCEPTED
)
