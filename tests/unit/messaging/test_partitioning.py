from aiokafka.partitioner import DefaultPartitioner
from confluent_kafka import Producer

from octavo_messaging import kafka
from octavo_messaging.envelope import derived_id
from octavo_messaging.settings import KafkaSettings


def test_a_key_goes_to_the_partition_that_a_java_client_would_choose():
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})  # librdkafka's own broker, on loopback
    cluster = host.list_topics("keys", timeout=30)
    partitions = sorted(cluster.topics["keys"].partitions)
    producer = kafka.producer(KafkaSettings(kafka=f"127.0.0.1:{cluster.brokers[1].port}"))
    keys, placed = [derived_id(number).encode() for number in range(50)], {}

    for key in keys:
        producer.produce("keys", b"", key, on_delivery=lambda _, sent: placed.update({sent.key(): sent.partition()}))
    producer.flush(30)

    assert placed == {key: DefaultPartitioner()(key, partitions, partitions) for key in keys}
    assert len(set(placed.values())) > 1
