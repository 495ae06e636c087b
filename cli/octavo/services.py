"""The services that `octavo serve` can run."""

# In the order of their migrations: a service's views are read by those after it.
WITH_SCHEMA = ("billing", "pipeline", "api", "notifier", "reconciler", "analytics")
SERVICES = (*WITH_SCHEMA, "worker")
