# "Re-indexing" in docs/recipes.md, while both rules are in force.
name: menu
sources:
  db: { type: mysql, host: 127.0.0.1, user: millrace, password: "${env:DB_PASSWORD}" }
sinks:
  search: { type: elasticsearch, uri: "${env:SEARCH}" }
rules:
  - { name: dishes, table: menu.dishes, sink: search, index: dishes, key: "${row.id}", mirror: true }
  - { name: dishes-v2, table: menu.dishes, sink: search, index: dishes_v2, key: "${row.id}", mirror: true }
