# Scrapes the Helm chart's pods. The alerts and the dashboard need only that each service's job is called octavo-SERVICE.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: octavo
    kubernetes_sd_configs:
      - role: pod
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: octavo;http
      - target_label: job
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
        replacement: octavo-$1
      - target_label: instance
        source_labels: [__meta_kubernetes_pod_name]
      - target_label: namespace
        source_labels: [__meta_kubernetes_namespace]
