schema: |
  CREATE TABLE menu.dishes (id INT PRIMARY KEY, name VARCHAR(40), price DECIMAL(7,2));
cases:
  - name: both indexes get every change
    changes:
      - { table: menu.dishes, op: insert, after: &dish { id: 7, name: Ramen, price: 12.5 } }
      - { table: menu.dishes, op: delete, before: *dish }
    writes:
      - { rule: dishes, key: dishes/7, action: set, payload: { name: Ramen, price: "12.50" } }
      - { rule: dishes-v2, key: dishes_v2/7, action: set }
      - { rule: dishes, key: dishes/7, action: delete }
      - { rule: dishes-v2, key: dishes_v2/7, action: delete }
