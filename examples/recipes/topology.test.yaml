# A case starts from the rows that `map` makes of the messages.
schema: |
  CREATE TABLE net.links (src VARCHAR(20), dst VARCHAR(20), mbps INT);
cases:
  - name: each direction of a link has its own key
    changes:
      - { table: net.links, op: insert, after: { src: s1, dst: s3, mbps: 100 } }
      - { table: net.links, op: delete, before: { src: s3, dst: s1 } }
    writes:
      - { key: s1->s3, action: set, payload: { mbps: 100 } }
      - { key: s3->s1, action: delete }
