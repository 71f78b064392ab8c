schema: |
  CREATE TABLE game.users (id INT PRIMARY KEY, email VARCHAR(99) UNIQUE, password VARCHAR(99), points INT, banned BOOL DEFAULT 0);
cases:
  - name: a new user is cached by id and by email, without the password
    changes:
      - { table: game.users, op: insert, after: { id: 1, email: Ann@example.com, password: secret, banned: 0 } }
    writes:
      - { rule: user-by-id, key: "user:1", action: set, payload: '{"id":1,"email":"Ann@example.com","points":null,"banned":0}' }
      - { rule: user-by-email, key: "email:ann@example.com", payload: 1 }
      - { rule: stale-profile, key: "page:1", action: delete }

  - name: a new email moves its key
    changes:
      - table: game.users
        op: update
        before: { id: 1, email: ann@old.example, points: 5, banned: 0 }
        after: { id: 1, email: ann@example.com, points: 5, banned: 0 }
    writes:
      - { rule: user-by-id, key: "user:1", payload: { email: ann@example.com } }
      - { rule: user-by-email, key: "email:ann@old.example", action: delete }
      - { rule: user-by-email, key: "email:ann@example.com", action: set }
      - { rule: stale-profile, key: "page:1", action: delete }
      - { rule: leaderboard, action: zset_add, member: 1 }

  - name: a deleted user reads as null for five minutes, and leaves the board
    changes:
      - { table: game.users, op: delete, before: { id: 2, email: bob@example.com, points: 5, banned: 0 } }
    writes:
      - { rule: user-by-id, key: "user:2", action: set, payload: null, ttlMs: 300000 }
      - { rule: user-by-email, key: "email:bob@example.com", action: delete }
      - { rule: stale-profile, key: "page:2", action: delete }
      - { rule: leaderboard, key: leaders, action: zset_remove, member: 2 }

  - name: points put a user on the board, and a ban is listed and takes them off
    changes:
      - { table: game.users, op: insert, after: &user { id: 3, email: cy@example.com, points: 900, banned: 0 } }
      - { table: game.users, op: update, before: *user, after: { <<: *user, banned: 1 } }
    writes:
      - { rule: user-by-id }
      - { rule: user-by-email }
      - { rule: stale-profile }
      - { rule: leaderboard, key: leaders, action: zset_add, member: 3, score: 900 }
      - { rule: user-by-id, payload: { banned: 1 } }
      - { rule: user-by-email }
      - { rule: stale-profile }
      - { rule: bans, key: bans, action: append, payload: 3 had 900 points, maxLen: 1000 }
      - { rule: leaderboard, action: zset_remove, member: 3 }
