"""Reliable messages over Kafka, with PostgreSQL as the truth.

A service calls `node.join(name)`, and then:

- sends a *command* with `outbox.send`. It is sent again until its receiver has answered;
- handles commands with `commands.consume`, each once;
- records *events* with `outbox.publish`, which numbers them without gaps for each key;
- follows another service's events with `follower.follow`, each once and in order, even if Kafka loses some.
"""
