global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts and the dashboard expect this job name.
  - job_name: covey
    # Compose and the headless Service both give this name one address for each replica.
    dns_sd_configs: [{names: [covey], type: A, port: 9464}]
