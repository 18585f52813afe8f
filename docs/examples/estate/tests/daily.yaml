- test: wf_daily/regions.load
  name: refunds count against their product, and other days do not count
  date: 2027-01-31
  parameters: {REGION: north}
  given:
    orders:
      - {day: 2027-01-31, product: tea, amount: 10.00}
      - {day: 2027-01-31, product: tea, amount: -2.50}
      - {day: 2027-01-30, product: tea, amount: 4.00}
  expect:
    daily_sales:
      - {region: north, product: tea, total: 7.50}

- test: wf_daily/regions.load
  name: an order with no product fails the load
  parameters: {REGION: north}
  given:
    orders:
      - {day: 2027-01-31, product: null, amount: 1.00}
  fails: has_products
