package io.millrace.perf.guarantees.stale;

import static io.millrace.perf.guarantees.stale.EventKind.Subject.MENUS;
import static io.millrace.perf.guarantees.stale.EventKind.Subject.ORDERS;
import static io.millrace.perf.guarantees.stale.EventKind.Subject.RANKS;
import static io.millrace.perf.guarantees.stale.EventKind.Subject.TARIFFS;
import static io.millrace.perf.guarantees.stale.EventKind.Subject.VISITS;
import static io.millrace.perf.guarantees.stale.Step.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** What happens to the shop's tables, beside their ordinary traffic. */
final class TableEvents {
    private final Shop shop;
    private final Random random;
    private boolean tariffsHaveZone;
    private int renumberings;

    TableEvents(Shop shop, Random random) {
        this.shop = shop;
        this.random = random;
    }

    List<EventKind> kinds() {
        return List.of(
                new EventKind("keys traded", 12, RANKS, this::trade),
                new EventKind("keys traded in two transactions", 8, RANKS, this::tradeSlowly),
                new EventKind("shard move", 16, ORDERS, this::moveShard),
                new EventKind("shard's copy emptied", 6, ORDERS, this::emptyCopy),
                new EventKind("shared member left", 10, ORDERS, this::leaveMember),
                new EventKind("TRUNCATE of a shard", 6, ORDERS, this::truncateShard),
                new EventKind("TRUNCATE and refill", 4, RANKS, () -> List.of(sql("TRUNCATE ranks"), shop.allRanks())),
                new EventKind("TRUNCATE of a look-up's table", 4, MENUS, () -> List.of(sql("TRUNCATE extras"))),
                new EventKind("TRUNCATE of cached rows", 3, TARIFFS, () -> List.of(sql("TRUNCATE tariffs"))),
                new EventKind("partition dropped", 8, VISITS, this::dropPartition),
                new EventKind("partition truncated", 8, VISITS, this::truncatePartition),
                new EventKind("partition exchanged", 8, VISITS, this::exchangePartition),
                new EventKind("rename swap", 8, TARIFFS, this::swap),
                new EventKind("gh-ost swap", 8, TARIFFS, this::ghostSwap),
                new EventKind("DROP and CREATE", 6, TARIFFS, this::recreate),
                new EventKind("column added or dropped", 12, TARIFFS, () -> List.of(toggleZone("tariffs"))),
                new EventKind("column modified", 8, TARIFFS, this::modifyColumn),
                cascade("cascade from the top", () -> delete("merchants", Shop.MERCHANTS)),
                cascade("cascade from the middle", this::deleteMenu),
                cascade("cascade of SET NULL", () -> delete("chefs", Shop.CHEFS)),
                new EventKind("cascade on update, from the top", 10, MENUS, this::renumberMerchants),
                cascade("cascade on update, of a member's key", () -> renumber("chefs", Shop.CHEFS)),
                cascade("cascade on update, of a primary key", () -> renumber("dishes", Shop.DISHES)),
                cascade("look-up's row changed", this::renameChef));
    }

    private List<Step> trade() {
        return List.of(sql(
                "UPDATE ranks SET pos = (pos * %d + %d) MOD %d",
                1 + random.nextInt(Shop.RANKS - 1), random.nextInt(Shop.RANKS), Shop.RANKS));
    }

    /** In between, two rows have each of the positions. The stamp marks those that have moved. */
    private List<Step> tradeSlowly() {
        int low = random.nextInt(Shop.RANKS / 2 - 5);
        int distance = Shop.RANKS / 2;
        int stamp = shop.stamp();
        return List.of(
                sql(
                        "UPDATE ranks SET pos = pos + %d, stamp = %d WHERE pos BETWEEN %d AND %3$d + 4",
                        distance, stamp, low),
                sql(
                        "UPDATE ranks SET pos = pos - %d WHERE stamp != %d AND pos BETWEEN %d AND %3$d + 4",
                        distance, stamp, low + distance));
    }

    private List<Step> moveShard() {
        int block = random.nextInt(Shop.BLOCKS);
        int from = shop.shardOf(block);
        int to = (from + 1 + random.nextInt(Shop.SHARDS - 1)) % Shop.SHARDS;
        shop.move(block, to);
        String rows = "FROM orders_%d WHERE id DIV %d = %d".formatted(from, Shop.ORDERS_PER_BLOCK, block);
        return List.of(sql("INSERT INTO orders_%d SELECT * %s", to, rows), sql("DELETE %s", rows));
    }

    /** The copy's name matches the rules' pattern. */
    private List<Step> emptyCopy() {
        int shard = random.nextInt(Shop.SHARDS);
        List<String> ways = List.of("DELETE FROM orders_bak", "TRUNCATE orders_bak", "DO 0");
        return List.of(
                sql("CREATE TABLE orders_bak LIKE orders_%d", shard),
                sql("INSERT INTO orders_bak SELECT * FROM orders_%d", shard),
                sql("UPDATE orders_bak SET stamp = %d WHERE id MOD 3 = 0", shop.stamp()),
                sql("%s", ways.get(random.nextInt(ways.size()))),
                sql("DROP TABLE orders_bak"));
    }

    /** The buyer's orders leave shard by shard, and now and then the last of them does. */
    private List<Step> leaveMember() {
        int buyer = random.nextInt(Shop.BUYERS);
        int heir = random.nextInt(Shop.BUYERS);
        List<Step> steps = new ArrayList<>();
        for (int shard = random.nextInt(Shop.SHARDS); shard < Shop.SHARDS; shard++) {
            steps.add(
                    random.nextBoolean()
                            ? sql("UPDATE orders_%d SET buyer = %d WHERE buyer = %d", shard, heir, buyer)
                            : sql("DELETE FROM orders_%d WHERE buyer = %d", shard, buyer));
        }
        return steps;
    }

    private List<Step> truncateShard() {
        return List.of(
                sql("TRUNCATE orders_%d", random.nextInt(Shop.SHARDS)),
                shop.newOrders(random.nextInt(Shop.BLOCKS)),
                shop.newOrders(random.nextInt(Shop.BLOCKS)));
    }

    /** After some visits, so that there is something to lose. */
    private List<Step> visited(Step... steps) {
        List<Step> all = new ArrayList<>(List.of(shop.newVisits()));
        all.addAll(List.of(steps));
        return all;
    }

    private List<Step> dropPartition() {
        int partition = random.nextInt(Shop.PARTITIONS);
        return visited(
                sql("ALTER TABLE visits DROP PARTITION p%d", partition),
                sql("ALTER TABLE visits ADD PARTITION (%s)", Shop.partition(partition)));
    }

    private List<Step> truncatePartition() {
        return visited(sql("ALTER TABLE visits TRUNCATE PARTITION p%d", random.nextInt(Shop.PARTITIONS)));
    }

    private List<Step> exchangePartition() {
        int partition = random.nextInt(Shop.PARTITIONS);
        return visited(
                sql("CREATE TABLE staged (id INT PRIMARY KEY, state VARCHAR(9), stamp INT)"),
                Shop.insert(
                        "staged",
                        10,
                        i -> (random.nextInt(Shop.VISITS / Shop.PARTITIONS) * Shop.PARTITIONS + partition) + ", "
                                + shop.rest()),
                sql("ALTER TABLE visits EXCHANGE PARTITION p%d WITH TABLE staged", partition),
                sql("DROP TABLE staged"));
    }

    private List<Step> swap() {
        return List.of(
                sql("CREATE TABLE loading LIKE tariffs"),
                shop.newTariffs("loading"),
                sql("RENAME TABLE tariffs TO retired, loading TO tariffs"),
                sql("DROP TABLE retired"));
    }

    private List<Step> ghostSwap() {
        return List.of(
                sql("CREATE TABLE _tariffs_gho LIKE tariffs"),
                random.nextBoolean()
                        ? toggleZone("_tariffs_gho")
                        : sql("ALTER TABLE _tariffs_gho COMMENT '%d'", shop.stamp()),
                sql("INSERT INTO _tariffs_gho (id, price, state, stamp) SELECT id, price, state, stamp FROM tariffs"),
                sql("RENAME TABLE tariffs TO _tariffs_del, _tariffs_gho TO tariffs"),
                sql("DROP TABLE _tariffs_del"));
    }

    private List<Step> recreate() {
        tariffsHaveZone = false;
        return List.of(
                sql("DROP TABLE tariffs"),
                sql("CREATE TABLE tariffs %s", Shop.TARIFF_COLUMNS),
                shop.newTariffs("tariffs"));
    }

    private Step toggleZone(String table) {
        tariffsHaveZone = !tariffsHaveZone;
        return tariffsHaveZone
                ? sql(
                        "ALTER TABLE %s ADD COLUMN zone INT DEFAULT %d %s",
                        table, shop.stamp(), random.nextBoolean() ? "FIRST" : "AFTER stamp")
                : sql("ALTER TABLE %s DROP COLUMN zone", table);
    }

    private List<Step> modifyColumn() {
        return List.of(sql("ALTER TABLE tariffs MODIFY price DECIMAL(9,%d)", 1 + random.nextInt(3)));
    }

    /** Half of the time the children are younger than anything that the pipeline has seen. */
    private EventKind cascade(String name, Supplier<Step> cause) {
        return new EventKind(name, 10, MENUS, () -> {
            List<Step> steps = new ArrayList<>(random.nextBoolean() ? shop.newDishes() : List.of());
            steps.add(cause.get());
            return steps;
        });
    }

    /** Those that were renumbered out of the traffic's range go too, or they would keep their children for good. */
    private Step delete(String table, int ids) {
        return sql("DELETE FROM %s WHERE id = %d OR id >= %d", table, random.nextInt(ids), ids);
    }

    private Step deleteMenu() {
        return sql(
                "DELETE FROM menus WHERE merchant_id >= %d ORDER BY merchant_id, n LIMIT 1",
                random.nextInt(Shop.MERCHANTS));
    }

    /** MySQL 9.6 refuses this cascade with error 1452 for a merchant that has two menus, so each keeps one. */
    private List<Step> renumberMerchants() {
        List<Step> steps = new ArrayList<>(shop.newDishes());
        steps.add(sql("DELETE FROM menus WHERE n > 0"));
        steps.add(renumber("merchants", Shop.MERCHANTS));
        if (random.nextBoolean()) {
            steps.add(renumber("merchants", Shop.MERCHANTS));
        }
        return steps;
    }

    /** Either a few rows get ids that none has had, or many get their neighbour's. Neither can meet an id that is taken. */
    private Step renumber(String table, int ids) {
        int first = random.nextInt(ids);
        if (random.nextBoolean()) {
            return sql("UPDATE %s SET id = id + 1 WHERE id >= %d ORDER BY id DESC", table, first);
        }
        return sql(
                "UPDATE %s SET id = id + %d WHERE id BETWEEN %d AND %d ORDER BY id",
                table, ++renumberings * 1000, first, first + ids / 10);
    }

    private Step renameChef() {
        return sql("UPDATE chefs SET name = 'c%d' WHERE id MOD 3 = %d", shop.stamp(), random.nextInt(3));
    }
}
