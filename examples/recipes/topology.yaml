# The rule of "Network links" in docs/recipes.md. Redis takes the place of the recipe's Java sink, which must be built first.
name: topology
sources:
  switches:
    type: kafka
    servers: "${env:KAFKA}"
    topics: [links]
    start: earliest
    format: json
    map: { table: "net.${topic}", op: "message.action == 'del' ? 'delete' : 'update'", row: message.link }
tables:
  net.links: { orderingKey: [src, dst], symmetric: true }
sinks:
  graph: { type: redis, uri: "${env:REDIS}" }
rules:
  - name: links
    table: net.links
    sink: graph
    key: "${row.src}->${row.dst}"
    payload: row
