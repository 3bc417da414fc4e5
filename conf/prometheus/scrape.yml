# For prometheus.yml: add these entries to its lists of the same names, and put rules.yml and
# alerts.yml beside it. List each of your nodes under targets.
rule_files:
  - rules.yml
  - alerts.yml

scrape_configs:
  - job_name: collectd
    # The same as collectd's Interval.
    scrape_interval: 10s
    # collectd sends the host's name as the label "instance". Without this, Prometheus would
    # replace it by the address below.
    honor_labels: true
    static_configs:
      - targets:
          - node1.example.com:9103
