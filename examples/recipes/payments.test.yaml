schema: |
  CREATE TABLE shop.orders (id INT PRIMARY KEY, status ENUM('NEW','PAID'), amount DECIMAL(9,2));
  CREATE TABLE pay.payments (id INT PRIMARY KEY, order_id INT, state ENUM('SETTLED','FAILED'), amount DECIMAL(9,2));
  CREATE TABLE pay.charges (id INT PRIMARY KEY, amount DECIMAL(9,2));
  CREATE TABLE pay.refunds (id INT PRIMARY KEY, charge_id INT, state ENUM('ASKED','DONE'), amount DECIMAL(9,2));
  CREATE TABLE shop.invoices (id INT PRIMARY KEY, amount DECIMAL(9,2));
  CREATE TABLE pay.debits (id INT PRIMARY KEY, invoice_id INT, state ENUM('SETTLED','VOID'), amount DECIMAL(9,2));
cases:
  - name: an order that is paid in two parts matches
    changes:
      - &paid
        table: shop.orders
        op: update
        before: { id: 7, status: NEW, amount: 30.30 }
        after: { id: 7, status: PAID, amount: 30.30 }
      - &first { table: pay.payments, op: insert, after: { id: 1, order_id: 7, state: SETTLED, amount: 10.10 } }
      - { table: pay.payments, op: insert, after: { id: 2, order_id: 7, state: FAILED, amount: 20.20 } }
      - &rest { table: pay.payments, op: insert, after: { id: 3, order_id: 7, state: SETTLED, amount: 20.20 } }
      - { advance: 61s }
    writes: []

  - name: a part that is late is a mismatch until it comes
    changes:
      - *paid
      - *first
      - { confirm: paid-in-full, args: [7], rows: [] }
      - { advance: 61s }
      - *rest
    writes:
      - { rule: paid-in-full, payload: { kind: mismatch, key: 7, severity: page } }
      - { rule: paid-in-full, payload: { kind: resolved, key: 7 } }

  - name: an order with no payment is missing
    changes:
      - *paid
      - { confirm: paid-in-full, rows: [] }
      - { advance: 61s }
    writes:
      - { rule: paid-in-full, payload: { kind: missing, left: { id: 7, amount: "30.30" }, right: null } }

  - name: an order with a waiver needs no payment
    changes:
      - *paid
      - { confirm: paid-in-full, args: [7], rows: [{ waived: 1 }] }
      - { advance: 61s }
    writes: []

  - name: refunds may add up to the charge
    changes:
      - &charge { table: pay.charges, op: insert, after: { id: 5, amount: 50 } }
      - &refund { table: pay.refunds, op: insert, after: { id: 1, charge_id: 5, state: DONE, amount: 20 } }
      - { table: pay.refunds, op: insert, after: { id: 2, charge_id: 5, state: DONE, amount: 30 } }
      - { advance: 6m }
    writes: []

  - name: a charge with no refund is fine
    changes: [*charge, { advance: 6m }]
    writes: []

  - name: a cent more than the charge is a mismatch
    changes:
      - *charge
      - *refund
      - { advance: 1m }
      - { table: pay.refunds, op: insert, after: { id: 2, charge_id: 5, state: DONE, amount: 30.01 } }
      - { confirm: refunds-within-the-charge, args: [5], rows: [] }
      - { advance: 6m }
    writes:
      - { rule: refunds-within-the-charge, payload: { kind: mismatch, key: 5 } }

  - name: the refund of an old charge is fine if the database says so
    changes:
      - *refund
      - { confirm: refunds-within-the-charge, args: [5], rows: [{ covered: 1 }] }
      - { advance: 6m }
    writes: []

  - name: an invoice that is charged once matches
    changes:
      - &invoice { table: shop.invoices, op: insert, after: { id: 9, amount: 12.50 } }
      - &debit { table: pay.debits, op: insert, after: { id: 1, invoice_id: 9, state: SETTLED, amount: 12.50 } }
      - { advance: 11m }
    writes: []

  - name: a second charge is a mismatch until it is voided
    changes:
      - *invoice
      - *debit
      - { advance: 5s }
      - { table: pay.debits, op: insert, after: &again { id: 2, invoice_id: 9, state: SETTLED, amount: 12.50 } }
      - { advance: 11m }
      - { table: pay.debits, op: update, before: *again, after: { <<: *again, state: VOID } }
    writes:
      - { rule: charged-once, payload: { kind: mismatch, key: 9, rightRows: [{ id: 1 }, { id: 2 }] } }
      - { rule: charged-once, payload: { kind: resolved, key: 9 } }
