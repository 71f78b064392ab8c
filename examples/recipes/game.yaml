# The first four recipes of docs/recipes.md. Try it: millrace test game.yaml game.test.yaml
name: game
dataDir: ./game-data
sources:
  db: { type: mysql, host: 127.0.0.1, port: 3306, user: millrace, password: "${env:DB_PASSWORD}" }
sinks:
  cache: { type: redis, uri: "redis://127.0.0.1:6379" }
rules:
  - name: user-by-id
    table: game.users
    sink: cache
    key: "user:${row.id}"
    mirror: true
    omit: [password]
    ttl: 1d
    jitter: 10%
    tombstoneTtl: 5m
  - name: user-by-email
    table: game.users
    sink: cache
    key: "email:${lower(row.email)}"
    value: "${row.id}"
    mirror: true
    omit: [password]
  - name: stale-profile
    table: game.users
    sink: cache
    key: "page:${row.id}"
    as: invalidate
  - name: bans
    table: game.users
    ops: [update]
    when: "changed('banned') && row.banned == 1"
    sink: cache
    key: bans
    as: list
    value: "${row.id} had ${row.points} points"
    maxLen: 1000
  - name: leaderboard
    table: game.users
    when: "row.banned == 0"
    sink: cache
    key: leaders
    as: zset
    member: "${row.id}"
    score: "${row.points}"
    mirror: true
