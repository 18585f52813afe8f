# Scrapes each node itself, not the virtual address. Make the token with:
#   pawl user add prometheus --no-password && pawl token create scrape --user prometheus
rule_files:
  - alerts.yaml

scrape_configs:
  - job_name: pawl
    scrape_interval: 15s
    scheme: https
    tls_config:
      ca_file: /etc/prometheus/pawl-ca.crt
    authorization:
      credentials_file: /etc/prometheus/pawl-token
    static_configs:
      - targets: ["etl1:7451", "etl2:7451", "etl3:7451"]
