image:
  # Your build of deploy/Dockerfile.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # As in [{name: registry-login}].
  pullSecrets: []

# Settings for every service, by the names in docs/settings.md. The first three are required. Put no secret here.
settings:
  OCTAVO_PUBLIC_URL: ""
  OCTAVO_KAFKA: ""
  OCTAVO_S3_BUCKET: ""
  OCTAVO_KAFKA_SECURITY_PROTOCOL: SASL_SSL

# The text of your catalogue of engines and tiers, as from `--set-file catalogue=catalogue.toml`. The pipeline alone gets
# the keys that its `api_key_env`s name, from `secrets.keys`.
# With no catalogue, set OCTAVO_RUNPOD_URL or OCTAVO_LLM_URL above.
catalogue: ""

# A ConfigMap of your terms, logo and the like, as from `kubectl create configmap octavo-shop --from-file shop/`.
# It is read at start-up, so restart the pods after a change.
shopConfigMap: ""

# Secrets that you create before installing.
secrets:
  # Holds a URL under `migrate` and under each service's name. roles.sql prints them.
  database: octavo-database
  # Holds secret settings under their own names. A service gets only the `shared` ones and those in its own `secrets`.
  keys: octavo-keys
  shared: [OCTAVO_KAFKA_SASL_PASSWORD]
  # A pod does not start without these, or without its engines' keys. Any other may be absent.
  required: [OCTAVO_ADMIN_KEY, OCTAVO_SECRET_KEY]

certificates:
  # A Secret to mount at /etc/octavo/certificates, for OCTAVO_KAFKA_CA_FILE, a client certificate or `sslrootcert`.
  secret: ""

migrate:
  deadlineSeconds: 900
  secrets: [OCTAVO_SCHEMA_REGISTRY_PASSWORD]
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}

# Each also takes `settings` of its own and `serviceAccountAnnotations`, such as a cloud role for the bucket.
# `internet` lets it reach public addresses, and `egress` takes further rules, as `networkPolicy.egress` does.
services:
  api:
    replicas: 2
    internet: true
    secrets:
      - OCTAVO_ADMIN_KEY
      - OCTAVO_SECRET_KEY
      - OCTAVO_S3_ACCESS_KEY_ID
      - OCTAVO_S3_SECRET_ACCESS_KEY
      - OCTAVO_STRIPE_API_KEY
      - OCTAVO_STRIPE_WEBHOOK_SECRET
      - OCTAVO_COINPAYMENTS_CLIENT_SECRET
    # The api and the pipeline read and write books in child processes of up to OCTAVO_DOCUMENT_MEMORY_BYTES.
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {memory: 4Gi}
    # The target is a percentage of the requested CPU.
    autoscaling: {enabled: false, maxReplicas: 6, target: 70}
  pipeline:
    replicas: 2
    internet: true
    # For an engine with a private address, as in
    # [{to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ollama}}}], ports: [{port: 11434}]}]
    egress: []
    secrets: [OCTAVO_RUNPOD_API_KEY, OCTAVO_LLM_API_KEY, OCTAVO_S3_ACCESS_KEY_ID, OCTAVO_S3_SECRET_ACCESS_KEY]
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {memory: 4Gi}
    # The target is pages waiting for each replica. It needs octavo_pages_waiting as an external metric.
    autoscaling: {enabled: false, maxReplicas: 6, target: 5000}
  billing:
    replicas: 2
    internet: true
    secrets: [OCTAVO_STRIPE_API_KEY, OCTAVO_STRIPE_WEBHOOK_SECRET, OCTAVO_COINPAYMENTS_CLIENT_SECRET]
    resources: &small
      requests: {cpu: 50m, memory: 200Mi}
      limits: {memory: 512Mi}
  notifier:
    replicas: 1
    internet: true
    secrets: [OCTAVO_SMTP_URL, OCTAVO_OPERATOR_WEBHOOK_URL, OCTAVO_OPERATOR_WEBHOOK_SECRET]
    resources: *small
  reconciler:
    replicas: 1
    internet: true
    secrets: [OCTAVO_STRIPE_API_KEY, OCTAVO_STRIPE_WEBHOOK_SECRET, OCTAVO_COINPAYMENTS_CLIENT_SECRET]
    resources: *small
  analytics:
    replicas: 1
    internet: false
    secrets: []
    resources: *small
  # For engines of the kind `local`. There is one pod, which only the pipeline may call, with OCTAVO_RUNPOD_API_KEY.
  worker:
    enabled: false
    # Each new pod downloads its models from Hugging Face.
    internet: true
    secrets: [OCTAVO_RUNPOD_API_KEY]
    # Unset, it would start a thread for each of the node's cores.
    settings: {OCTAVO_MODEL_THREADS: 2}
    resources:
      requests: {cpu: "2", memory: 1Gi}
      limits: {memory: 4Gi}

# Its host and path are those of OCTAVO_PUBLIC_URL.
ingress:
  enabled: true
  className: ""
  tlsSecret: ""
  # Raise your controller's limit on request bodies to OCTAVO_UPLOAD_MEGABYTES here.
  annotations: {}

networkPolicy:
  enabled: true
  # Who may call the API. Empty: anyone.
  apiFrom: []
  # Who may scrape the other services.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # Where every service but the worker may connect. Add any S3, SMTP, registry or trace collector that has a private address.
  egress:
    - ports: [{port: 5432}, {port: 9092, endPort: 9098}, {port: 9194, endPort: 9198}]  # the last: Amazon MSK's public ports

# Each pod's /tmp, which holds uploads and downloads in passing.
scratchSize: 8Gi
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "8000"
nodeSelector: {}
tolerations: []
