package io.millrace.perf.guarantees.stale;

import static io.millrace.perf.guarantees.stale.Step.sql;
import static java.util.stream.Collectors.joining;

import io.millrace.perf.guarantees.stale.EventKind.Subject;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The tables of the database {@code shop}, and their ordinary traffic. Ids come from small ranges, so rows return under
 * ids that others have had. No statement fails, whatever the tables hold, and none depends on the server's choices.
 */
final class Shop {
    static final int MERCHANTS = 10;
    static final int MENUS = 2;
    static final int CHEFS = 8;
    static final int DISHES = 120;
    static final int SHARDS = 3;
    static final int BLOCKS = 12;
    static final int ORDERS_PER_BLOCK = 10;
    static final int BUYERS = 12;
    static final int VISITS = 80;
    static final int PARTITIONS = 4;
    static final int TARIFFS = 40;

    /** A prime, so that every linear map of the positions is a permutation. */
    static final int RANKS = 101;

    static final String TARIFF_COLUMNS = "(id INT PRIMARY KEY, price DECIMAL(9,2), state VARCHAR(9), stamp INT)";

    private static final List<String> STATES = List.of("'OPEN'", "'OPEN'", "'PAID'", "'DONE'");
    private static final String CASCADE = "ON DELETE CASCADE ON UPDATE CASCADE";

    private final Random random;

    /** Which shard has each block of order ids, so that an id is in two only while it moves. */
    private final int[] shardOfBlock =
            IntStream.range(0, BLOCKS).map(block -> block % SHARDS).toArray();

    private int lastStamp;

    Shop(Random random) {
        this.random = random;
    }

    /** {@code visits} stays empty, since its list would get the first run's snapshot. */
    List<Step> opening() {
        List<Step> steps = new ArrayList<>(List.of(
                sql("CREATE DATABASE shop"),
                sql("USE shop"),
                sql("CREATE TABLE merchants (id INT PRIMARY KEY, name VARCHAR(20))"),
                sql("CREATE TABLE chefs (id INT PRIMARY KEY, name VARCHAR(20))"),
                sql(
                        "CREATE TABLE menus (merchant_id INT, n INT, PRIMARY KEY (merchant_id, n),"
                                + " FOREIGN KEY (merchant_id) REFERENCES merchants (id) %s)",
                        CASCADE),
                sql(
                        "CREATE TABLE dishes (id INT PRIMARY KEY, merchant_id INT, menu INT, chef_id INT,"
                                + " state VARCHAR(9), stamp INT,"
                                + " FOREIGN KEY (merchant_id, menu) REFERENCES menus (merchant_id, n) %s,"
                                + " FOREIGN KEY (chef_id) REFERENCES chefs (id) ON DELETE SET NULL ON UPDATE CASCADE)",
                        CASCADE),
                sql(
                        "CREATE TABLE extras (dish_id INT, n INT, state VARCHAR(9), stamp INT, PRIMARY KEY (dish_id, n),"
                                + " FOREIGN KEY (dish_id) REFERENCES dishes (id) %s)",
                        CASCADE),
                sql("CREATE TABLE ranks (id INT PRIMARY KEY, pos INT, state VARCHAR(9), stamp INT)"),
                sql("CREATE TABLE tariffs %s", TARIFF_COLUMNS),
                sql(
                        "CREATE TABLE visits (id INT PRIMARY KEY, state VARCHAR(9), stamp INT)"
                                + " PARTITION BY LIST (id MOD %d) (%s)",
                        PARTITIONS, join(0, PARTITIONS, Shop::partition)),
                sql("CREATE TABLE ledger (n INT AUTO_INCREMENT PRIMARY KEY, entry VARCHAR(40))"),
                ledgerTrigger("insert", "NEW"),
                ledgerTrigger("update", "NEW"),
                ledgerTrigger("delete", "OLD")));
        for (int shard = 0; shard < SHARDS; shard++) {
            steps.add(
                    sql("CREATE TABLE orders_%d (id INT PRIMARY KEY, buyer INT, state VARCHAR(9), stamp INT)", shard));
        }
        IntStream.range(0, BLOCKS).forEach(block -> steps.add(newOrders(block)));
        IntStream.range(0, 4).forEach(i -> steps.addAll(newDishes()));
        steps.addAll(List.of(allRanks(), newTariffs("tariffs")));
        return steps;
    }

    /** A trigger fires just where a row event is logged, so the ledger says what an event rule must get. */
    private static Step ledgerTrigger(String op, String image) {
        return sql(
                "CREATE TRIGGER on_%s AFTER %1$s ON visits FOR EACH ROW"
                        + " INSERT INTO ledger (entry) VALUES (CONCAT('%1$s:', %2$s.id, ':', %2$s.stamp))",
                op, image);
    }

    static String partition(int number) {
        return "PARTITION p%d VALUES IN (%1$d)".formatted(number);
    }

    /** Some inserts, and an update or a delete. */
    List<Step> traffic(Subject subject) {
        int block = random.nextInt(BLOCKS);
        return switch (subject) {
            case MENUS ->
                Stream.concat(newDishes().stream(), Stream.of(change("dishes", random.nextInt(DISHES))))
                        .toList();
            case ORDERS ->
                List.of(
                        newOrders(block),
                        newOrders(random.nextInt(BLOCKS)),
                        change("orders_" + shardOf(block), block * ORDERS_PER_BLOCK));
            case RANKS -> List.of(newRank(), newRank(), change("ranks", random.nextInt(RANKS)));
            case VISITS -> List.of(newVisits(), change("visits", random.nextInt(VISITS)));
            case TARIFFS -> List.of(newTariffs("tariffs"), change("tariffs", random.nextInt(TARIFFS)));
            case RULES, SINKS, PROCESS -> List.of(Step.pause(random.nextInt(40)));
        };
    }

    private Step change(String table, int firstId) {
        String rows = "WHERE id BETWEEN %d AND %d".formatted(firstId, firstId + random.nextInt(4));
        return random.nextInt(3) == 0
                ? sql("DELETE FROM %s %s", table, rows)
                : sql("UPDATE %s SET state = %s, stamp = %d %s", table, state(), stamp(), rows);
    }

    /** IGNORE passes over the rows whose parents are missing. */
    List<Step> newDishes() {
        int first = random.nextInt(DISHES);
        IntFunction<Integer> dish = i -> (first + i) % DISHES;
        return List.of(
                insert("merchants", 5, i -> "%d, 'm%d'".formatted(random.nextInt(MERCHANTS), stamp())),
                insert("chefs", 4, i -> "%d, 'c%d'".formatted(random.nextInt(CHEFS), stamp())),
                insert("menus", 12, i -> random.nextInt(MERCHANTS) + ", " + random.nextInt(MENUS)),
                insert(
                        "dishes",
                        30,
                        i -> "%d, %d, %d, %d, %s"
                                .formatted(
                                        dish.apply(i),
                                        random.nextInt(MERCHANTS),
                                        random.nextInt(MENUS),
                                        random.nextInt(CHEFS),
                                        rest())),
                insert(
                        "extras",
                        20,
                        i -> "%d, %d, %s".formatted(dish.apply(random.nextInt(30)), random.nextInt(3), rest())));
    }

    Step newOrders(int block) {
        return insert(
                "orders_" + shardOf(block),
                ORDERS_PER_BLOCK,
                i -> "%d, %d, %s".formatted(block * ORDERS_PER_BLOCK + i, random.nextInt(BUYERS), rest()));
    }

    int shardOf(int block) {
        return shardOfBlock[block];
    }

    void move(int block, int shard) {
        shardOfBlock[block] = shard;
    }

    /** For an empty table. */
    Step allRanks() {
        int shift = random.nextInt(RANKS);
        return insert("ranks", RANKS - 10, i -> "%d, %d, %s".formatted(i, (i + shift) % RANKS, rest()));
    }

    private Step newRank() {
        return sql(
                "INSERT IGNORE INTO ranks SELECT %d, %d, %s FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM ranks WHERE pos = %2$d)",
                random.nextInt(RANKS), random.nextInt(RANKS), rest());
    }

    Step newVisits() {
        return insert("visits", 20, i -> random.nextInt(VISITS) + ", " + rest());
    }

    Step newTariffs(String table) {
        return insert(
                table + " (id, price, state, stamp)",
                20,
                i -> "%d, %d.%d, %s"
                        .formatted(random.nextInt(TARIFFS), random.nextInt(50), random.nextInt(100), rest()));
    }

    static Step insert(String table, int rows, IntFunction<String> values) {
        return sql("INSERT IGNORE INTO %s VALUES %s", table, join(0, rows, i -> "(" + values.apply(i) + ")"));
    }

    private static String join(int from, int to, IntFunction<String> part) {
        return IntStream.range(from, to).mapToObj(part).collect(joining(", "));
    }

    /** The values of {@code state} and {@code stamp}. */
    String rest() {
        return state() + ", " + stamp();
    }

    String state() {
        return STATES.get(random.nextInt(STATES.size()));
    }

    /** Each is new, so that an old value never passes for the present one. */
    int stamp() {
        return ++lastStamp;
    }
}
