"""The bodies of the messages, generated from schemas/avro by `python -m octavo_messaging.generate`."""
