test: wf_report/write
name: the report has a line for each region
given:
  sales:
    - {region: north, total: 7.50}
    - {region: north, total: 6.20}
    - {region: south, total: 3.10}
expect:
  1:
    - {region: north, total: 13.70}
    - {region: south, total: 3.10}
