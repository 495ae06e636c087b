apiVersion: v2
name: octavo
description: A paid book-translation service. It uses your Kafka, PostgreSQL, S3 bucket and RunPod endpoint.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
