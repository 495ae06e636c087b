"""The inbox, mail and outbound webhooks."""
