"""The whole service on one machine: Kafka, PostgreSQL and each service as child processes."""
