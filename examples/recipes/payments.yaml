# The reconciliations of docs/recipes.md. Try it: millrace test payments.yaml payments.test.yaml
name: payments
sources:
  shop: { type: mysql, host: shop-db, user: millrace, password: "${env:SHOP_PASSWORD}" }
  pay: { type: mysql, host: pay-db, user: millrace, password: "${env:PAY_PASSWORD}" }
sinks:
  chat: { type: webhook, uri: "${env:CHAT_URL}" }
reconcile:
  - name: paid-in-full
    left: { source: shop, table: shop.orders, when: "row.status == 'PAID' && before.status != 'PAID'", key: "${row.id}" }
    right: { source: pay, table: pay.payments, when: "row.state == 'SETTLED'", key: "${row.order_id}" }
    within: 60s
    expect: "sum(right.amount) == left.amount"
    confirm: { source: pay, sql: "SELECT 1 FROM pay.waivers WHERE order_id = ?", args: [left.id] }
    severity: page
    alerts: [{ sink: chat }]
  - name: refunds-within-the-charge
    left: { source: pay, table: pay.refunds, when: "row.state == 'DONE'", key: "${row.charge_id}" }
    right: { source: pay, table: pay.charges, key: "${row.id}" }
    within: 5m
    expect: "sum(left.amount) <= right.amount"
    confirm:
      source: pay
      sql: >-
        SELECT 1 FROM pay.charges c WHERE c.id = ?
        AND c.amount >= (SELECT SUM(amount) FROM pay.refunds WHERE charge_id = c.id AND state = 'DONE')
      args: [left.charge_id]
    alerts: [{ sink: chat }]
  - name: charged-once
    left: { source: shop, table: shop.invoices, ops: [insert], key: "${row.id}" }
    right: { source: pay, table: pay.debits, when: "row.state == 'SETTLED'", key: "${row.invoice_id}" }
    within: 10m
    expect: "count(right) == 1 && sum(right.amount) == left.amount"
    alerts: [{ sink: chat }]
