package io.millrace.tools.resync;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.tools.harness.Millrace;
import io.millrace.tools.harness.Rig;
import io.millrace.tools.harness.ServerPair;
import java.nio.file.Path;
import java.util.List;
import org.agrona.IoUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Each cause of stale keys, one after another, with what a resync must never do. */
class ResyncIT {
    private static final String ITEM =
            "name: item, table: DB.items, key: 'item:${row.id}', mirror: true, value: '${row.n}'";

    @RegisterExtension
    static final ServerPair SERVERS = new ServerPair();

    private Rig rig;

    @BeforeEach
    void createTable(@TempDir Path folder) {
        rig = SERVERS.rig(folder).rules(ITEM);
        rig.sql("CREATE TABLE DB.items (id INT PRIMARY KEY, n INT)");
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    private void settle(String... statements) {
        rig.sql(statements);
        Millrace.Result waited = Rig.JAR.run("wait", rig.config());
        assertThat(waited.exitCode()).as(waited.stderr() + rig.logs()).isZero();
    }

    /** As {@code key=value}. */
    private List<String> values(String pattern) {
        return rig.redis("KEYS", pattern).stream()
                .map(key -> key + "=" + rig.redis("GET", key).get(0))
                .sorted()
                .toList();
    }

    private String status() {
        return Rig.JAR.run("status", rig.config()).stdout();
    }

    @Test
    void tablesChangeWithoutEventsAndOnlyWhatTheMirrorHeldFollows() {
        rig.sql("INSERT INTO DB.items VALUES (8, 8), (9, 9)");
        rig.rules(
                ITEM,
                "name: events, table: DB.items, ops: [insert, update, delete, snapshot], key: events, as: list",
                "name: page, table: DB.items, key: 'page:${row.n}', as: invalidate");
        rig.redis("MSET", "item:9", "the application's", "item:77", "the application's");
        rig.run();
        settle("INSERT INTO DB.items VALUES (1, 1), (2, 2), (3, 3)");

        rig.redis("MSET", "page:8", "cached", "page:30", "cached", "page:99", "cached");
        settle(
                "CREATE TABLE DB.loading LIKE DB.items",
                "INSERT INTO DB.loading VALUES (1, 1), (3, 30), (4, 4), (9, 9)",
                "RENAME TABLE DB.items TO DB.retired, DB.loading TO DB.items");
        assertThat(values("item:*"))
                .containsExactly("item:1=1", "item:3=30", "item:77=the application's", "item:9=the application's");
        assertThat(values("page:*")).containsExactly("page:99=cached");

        settle("ALTER TABLE DB.items MODIFY n DECIMAL(5,1), DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)");
        assertThat(values("item:[13]")).containsExactly("item:1=1.0", "item:3=30.0");

        rig.redis("SET", "page:9.0", "cached");
        settle("TRUNCATE DB.items", "INSERT INTO DB.items VALUES (3, 33)");
        assertThat(values("item:*"))
                .containsExactly("item:3=33.0", "item:77=the application's", "item:9=the application's");
        assertThat(values("page:*")).containsExactly("page:99=cached");
        assertThat(rig.ids("events")).containsExactly(1, 2, 3, 3);
    }

    @Test
    void cascadesAreFollowedToAnyDepth() {
        rig.sql(
                "CREATE TABLE DB.shops (code VARCHAR(9) PRIMARY KEY)",
                "CREATE TABLE DB.menus (id INT PRIMARY KEY, shop VARCHAR(9),"
                        + " FOREIGN KEY (shop) REFERENCES DB.shops (code) ON DELETE CASCADE ON UPDATE CASCADE)",
                "CREATE TABLE DB.dishes (id INT PRIMARY KEY, menu INT, FOREIGN KEY (menu) REFERENCES DB.menus (id) ON DELETE CASCADE)",
                "CREATE TABLE DB.tips (id INT PRIMARY KEY, dish INT, FOREIGN KEY (dish) REFERENCES DB.dishes (id) ON DELETE SET NULL)",
                "CREATE TABLE DB.hours (shop VARCHAR(9), day INT, PRIMARY KEY (shop, day),"
                        + " FOREIGN KEY (shop) REFERENCES DB.shops (code) ON DELETE CASCADE ON UPDATE CASCADE)",
                "INSERT INTO DB.shops VALUES ('café'), ('bar')",
                "INSERT INTO DB.menus VALUES (1, 'CAFE'), (2, 'bar')");
        rig.rules(
                "name: dish, table: DB.dishes, key: 'dish:${row.id}', mirror: true, value: '${row.menu}'",
                "name: tip, table: DB.tips, key: 'tip:${row.id}', mirror: true, value: '${row.dish}'",
                "name: tipped, table: DB.tips, key: tipped, as: set, member: '${row.dish}', mirror: true",
                "name: hours, table: DB.hours, key: 'hours:${row.shop}:${row.day}', mirror: true, value: open");
        Millrace.Running first = rig.run();
        settle(
                "INSERT INTO DB.dishes VALUES (1, 1), (2, 2)",
                "INSERT INTO DB.tips VALUES (1, 1), (2, 2), (3, 2)",
                "INSERT INTO DB.hours VALUES ('bar', 1), ('bar', 2)");

        settle("UPDATE DB.shops SET code = 'pub' WHERE code = 'bar'");
        assertThat(values("hours:*")).containsExactly("hours:pub:1=open", "hours:pub:2=open");

        first.kill();
        rig.sql(
                "DELETE FROM DB.shops WHERE code = 'café'",
                "INSERT INTO DB.menus VALUES (1, 'pub')",
                "DELETE FROM DB.tips WHERE id = 3");
        rig.run();
        settle();
        assertThat(values("dish:*")).containsExactly("dish:2=2");
        assertThat(values("tip:*")).containsExactly("tip:2=2");
        assertThat(rig.redis("SMEMBERS", "tipped")).containsExactly("2");
    }

    @Test
    void rowsAreFollowedUnderParentsThatHaveJustMoved() {
        String cascade = " ON DELETE CASCADE ON UPDATE CASCADE)";
        rig.sql(
                "CREATE TABLE DB.shops (id INT PRIMARY KEY)",
                "CREATE TABLE DB.menus (shop INT, n INT, PRIMARY KEY (shop, n), FOREIGN KEY (shop) REFERENCES DB.shops (id)"
                        + cascade,
                "CREATE TABLE DB.dishes (id INT PRIMARY KEY, shop INT, n INT, FOREIGN KEY (shop, n) REFERENCES DB.menus (shop, n)"
                        + cascade,
                "INSERT INTO DB.shops VALUES (1), (2)");
        rig.rules(
                "name: dish, table: DB.dishes, key: 'dish:${row.id}', mirror: true, value: '${row.shop}'",
                "name: menu, table: DB.menus, key: 'menu:${row.shop}', mirror: true, value: '${row.n}'");
        Millrace.Running first = rig.run();
        settle("INSERT INTO DB.menus VALUES (1, 1), (2, 1)", "INSERT INTO DB.dishes VALUES (2, 2, 1)");
        first.terminate();
        rig.sql(
                "UPDATE DB.shops SET id = 11 WHERE id = 1",
                "INSERT INTO DB.dishes VALUES (1, 11, 1)",
                "DELETE FROM DB.shops WHERE id = 11",
                "UPDATE DB.shops SET id = 12 WHERE id = 2",
                "UPDATE DB.shops SET id = 22 WHERE id = 12");
        rig.run();
        settle();
        assertThat(values("[dm][ie][sn]*")).containsExactly("dish:2=22", "menu:22=1");
    }

    @Test
    void aDocumentThatOnlyARefreshHasWrittenGoesWithItsRow() {
        rig.sql("CREATE TABLE DB.notes (item INT PRIMARY KEY)", "INSERT INTO DB.items VALUES (1, 1), (2, 2)");
        String document = "name: item, table: DB.items, key: '%s:${row.id}', mirror: true,"
                + " lookups: { note: { sql: 'SELECT item FROM DB.notes WHERE item = ?', args: [row.id] } },"
                + " refreshOn: [{ table: DB.notes, primaryKey: [row.item] }]";
        rig.rules(document.formatted("old"));
        rig.run();
        settle("INSERT INTO DB.notes VALUES (1)");
        assertThat(rig.redis("KEYS", "old:*")).containsExactly("old:1");

        rig.rules(document.formatted("new"));
        settle();
        settle("INSERT INTO DB.notes VALUES (2)");
        assertThat(rig.redis("KEYS", "old:*")).isEmpty();
        assertThat(rig.redis("KEYS", "new:*")).contains("new:2");

        settle("TRUNCATE DB.items");
        assertThat(rig.redis("KEYS", "new:*")).isEmpty();
    }

    @Test
    void aRowThatItsRuleCanNoLongerReadLosesItsKeyUntilTheRuleIsMended() {
        rig.rules(ITEM.replace("row.id", "row.n"));
        rig.run();
        settle("INSERT INTO DB.items VALUES (1, 10)");
        settle("ALTER TABLE DB.items RENAME COLUMN n TO m");
        assertThat(values("item:*")).isEmpty();
        assertThat(status()).contains("failed");

        rig.rules(ITEM.replace("row.id", "row.m").replace("row.n", "row.m"));
        settle();
        assertThat(values("item:*")).containsExactly("item:10=10");
        assertThat(status()).doesNotContain("failed");
    }

    @Test
    void aRedisThatGoesBackToBeforeAnEditLosesTheFormerKeysAgain() {
        rig.run();
        settle("INSERT INTO DB.items VALUES (1, 1), (2, 2)");
        rig.redis(
                "EVAL",
                "for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', 1) end return 0",
                0);
        settle("DELETE FROM DB.items WHERE id = 1");
        rig.rules(ITEM.replace("item:", "v2:"));
        settle();
        rig.redis("SWAPDB", 0, 1);
        settle();
        assertThat(values("[iv]*")).containsExactly("v2:2=2");
    }

    @Test
    void aMirrorThatIsEditedWhileItsKeysAreAdoptedStillLosesTheFormerOnes() {
        Millrace.Running first = rig.run();
        settle("INSERT INTO DB.items SELECT seq, 0 FROM DB.seq_1_to_20");
        first.terminate();
        IoUtil.delete(rig.dataDir().resolve("index").toFile(), false);
        rig.source("snapshotRate", 10).source("snapshot", true).run();
        rig.rules(ITEM.replace("item:", "v2:"));
        settle();
        assertThat(values("[iv]*")).hasSize(20).allMatch(value -> value.startsWith("v2:"));
    }

    @Test
    void aSwapWritesNewRowsAndOverTombstonesButRevivesNoExpiredKey() {
        rig.source("snapshot", true)
                .rules(
                        ITEM + ", ttl: 1h, tombstoneTtl: 1h",
                        ITEM.replace("item", "brief").replace("briefs", "items") + ", ttl: 1s");
        rig.run();
        settle("INSERT INTO DB.items VALUES (1, 1), (2, 2)", "DELETE FROM DB.items WHERE id = 2");
        rig.awaitThat("an expiry", () -> rig.redis("KEYS", "brief:*").isEmpty());
        settle(
                "CREATE TABLE DB.loading LIKE DB.items",
                "INSERT INTO DB.loading VALUES (1, 10), (2, 20), (3, 30)",
                "RENAME TABLE DB.items TO DB.retired, DB.loading TO DB.items");
        assertThat(rig.redis("KEYS", "brief:1")).isEmpty();
        assertThat(values("item:*")).containsExactly("item:1=10", "item:2=20", "item:3=30");
    }

    @Test
    void aSetLosesItsExpiryWithTheRulesTtl() {
        String set = "name: all, table: DB.items, key: all, as: set, member: '${row.id}', mirror: true";
        rig.rules(set + ", ttl: 1h").run();
        settle("INSERT INTO DB.items VALUES (1, 1)");
        rig.rules(set);
        settle();
        assertThat(rig.redis("PTTL", "all")).containsExactly(-1L);
    }

    @Test
    void aRuleStaysFailedWhileAnyOfItsShardsCannotBeWritten() {
        rig.sql("CREATE TABLE DB.items_2 LIKE DB.items");
        rig.rules("name: item, table: 'DB.items*', key: 'item:${row.id}', mirror: true, omit: n")
                .run();
        settle("INSERT INTO DB.items VALUES (1, 1)", "INSERT INTO DB.items_2 VALUES (2, 2)");
        settle("ALTER TABLE DB.items RENAME COLUMN n TO m");
        settle("ALTER TABLE DB.items_2 ADD z INT");
        assertThat(rig.redis("KEYS", "item:*")).containsExactly("item:2");
        assertThat(status()).contains("failed");
    }

    @Test
    void editsMoveKeysAndARemovedMirrorKeepsThemUntilItIsPurged() {
        Millrace.Running first = rig.run();
        settle("INSERT INTO DB.items VALUES (1, 2), (2, 1), (3, 3), (4, 40)");

        // Rows 1 and 2 take each other's former keys.
        rig.rules(
                "name: item, table: DB.items, when: 'row.n < 10', key: 'item:${row.n}', mirror: true, value: '${row.id}'");
        settle();
        assertThat(values("item:*")).containsExactly("item:1=2", "item:2=1", "item:3=3");

        first.terminate();
        rig.sql("UPDATE DB.items SET n = 5 WHERE id = 3", "DELETE FROM DB.items WHERE id = 2");
        rig.rules("name: item, table: DB.items, key: 'v2:${row.id}', mirror: true, value: '${row.n}'");
        rig.run();
        settle();
        assertThat(values("[iv]*")).containsExactly("v2:1=2", "v2:3=5");

        rig.rules("name: other, table: DB.items, key: 'other:${row.id}'");
        settle();
        settle("DELETE FROM DB.items WHERE id = 1");
        assertThat(values("v2:*")).hasSize(2);
        assertThat(status()).contains("purge");
        Rig.JAR.run("purge", rig.config(), "--rule", "item").succeeded();
        assertThat(values("v2:*")).isEmpty();
        assertThat(status()).doesNotContain("purge");
    }

    @Test
    void aNewIndexAdoptsKeysWithoutAddingAnyAndAResyncGoesOnAfterACrash() {
        rig.sql("INSERT INTO DB.items SELECT seq, 0 FROM DB.seq_1_to_50");
        rig.source("snapshotRate", 40);
        Millrace.Running first = rig.run();
        settle("UPDATE DB.items SET n = 1 WHERE id <= 40");
        first.terminate();
        IoUtil.delete(rig.dataDir().toFile(), false);
        Millrace.Running second = rig.run();
        settle();
        assertThat(values("item:*")).hasSize(40);

        rig.sql("DROP TABLE DB.items");
        rig.awaitThat("a first key to go", () -> rig.redis("KEYS", "item:*").size() < 40);
        second.kill();
        Millrace.Running third = rig.run();
        settle();
        assertThat(values("item:*")).isEmpty();

        settle(
                "CREATE TABLE DB.items (id INT PRIMARY KEY, n INT)",
                "INSERT INTO DB.items SELECT seq, 0 FROM DB.seq_1_to_400");
        rig.sql("TRUNCATE DB.items");
        rig.awaitThat("a first key to go", () -> rig.redis("KEYS", "item:*").size() < 400);
        third.kill();
        IoUtil.delete(rig.dataDir().toFile(), false);
        rig.run();
        settle();
        assertThat(status()).contains("audit");
        Rig.JAR.run("audit", rig.config(), "--repair").succeeded();
        assertThat(values("item:*")).isEmpty();
        assertThat(status()).doesNotContain("--repair");
    }

    @Test
    void keysOfRowsThatANewIndexNeverSawGoIfTheyShowWhoWroteThem() {
        String mirror = "table: DB.items, mirror: true, ";
        rig.rules(
                "name: change, " + mirror + "key: 'change:${row.id}'",
                "name: row, " + mirror + "key: 'row:${row.id}', payload: row",
                "name: hash, " + mirror + "key: 'hash:${row.id}', as: hash",
                "name: set, " + mirror + "key: 'set:${row.n}', as: set, member: '${row.id}'",
                "name: page, table: DB.items, key: 'page:${row.id}', as: invalidate");
        rig.sql(
                "CREATE TABLE DB.shops (id INT PRIMARY KEY)",
                "ALTER TABLE DB.items ADD shop INT, ADD FOREIGN KEY (shop) REFERENCES DB.shops (id) ON DELETE CASCADE",
                "INSERT INTO DB.shops VALUES (1), (2)");
        Millrace.Running first = rig.run();
        settle("INSERT INTO DB.items VALUES (1, 0, 1), (2, 0, 2)");
        first.terminate();
        IoUtil.delete(rig.dataDir().toFile(), false);
        rig.sql("DELETE FROM DB.shops WHERE id = 2");
        rig.redis("MSET", "change:9", "mine", "row:9", "{\"n\":1}", "page:2", "cached", "page:2:lock", "mine");
        rig.redis("COPY", "change:1", "change:8");
        rig.redis("HSET", "hash:9", "n", "1");
        rig.redis("SADD", "set:0", "mine");

        rig.run();
        settle();
        assertThat(rig.redis("KEYS", "[^m]*"))
                .containsExactlyInAnyOrder(
                        "change:1",
                        "change:8",
                        "change:9",
                        "row:1",
                        "row:9",
                        "hash:1",
                        "hash:9",
                        "set:0",
                        "page:2:lock");
        assertThat(rig.redis("SMEMBERS", "set:0")).containsExactlyInAnyOrder("1", "mine");
        assertThat(status()).doesNotContain("audit CONFIG");
    }

    @Test
    void anotherPipelineOnTheSameRedisKeepsItsKeys() {
        rig.rules("name: hash, table: DB.items, mirror: true, key: 'hash:${row.id}', as: hash");
        Millrace.Running first = rig.run();
        settle("INSERT INTO DB.items VALUES (1, 0)");
        first.terminate();
        IoUtil.delete(rig.dataDir().toFile(), false);
        rig.redis("SADD", "millrace:other:lanes", "cache:default");
        rig.redis("HSET", "hash:2", "id", "2", "n", "0");

        rig.run();
        settle();
        assertThat(rig.redis("KEYS", "hash:*")).containsExactlyInAnyOrder("hash:1", "hash:2");
        assertThat(status()).doesNotContain("audit CONFIG");
    }

    @Test
    void mirrorsThatAreEditedOrRemovedAsTheDataDirIsLostStillLoseTheirKeys() {
        rig.rules(ITEM, ITEM.replace("name: item", "name: old").replace("item:", "old:"));
        Millrace.Running first = rig.source("snapshot", true).run();
        settle("INSERT INTO DB.items VALUES (1, 1), (2, 2)");
        first.terminate();
        IoUtil.delete(rig.dataDir().toFile(), false);
        rig.rules(ITEM.replace("item:", "v2:"));
        rig.sql("ALTER TABLE DB.items RENAME DB.gone", "CREATE TABLE DB.items AS SELECT * FROM DB.gone WHERE id = 1");

        rig.run();
        settle();
        assertThat(values("[iov]*")).containsExactly("item:2=2", "old:1=1", "old:2=2", "v2:1=1");
        assertThat(status()).contains("Nothing shows who wrote 1 of the keys", "purge CONFIG --rule old");
        assertThat(Rig.JAR.run("purge", rig.config(), "--rule", "old").exitCode())
                .isOne();
        Rig.JAR.run("audit", rig.config(), "--repair").succeeded();
        assertThat(values("[iov]*")).containsExactly("v2:1=1");
        assertThat(status()).doesNotContain("CONFIG");
    }

    @Test
    void aKeyBelongsToTheRowsThatHoldItEvenWithNoPrimaryKey() {
        rig.sql("CREATE TABLE DB.tags_0 (tag INT, n INT)", "CREATE TABLE DB.tags_1 LIKE DB.tags_0");
        rig.rules("name: tag, table: 'DB.tags_*', key: 'tag:${row.tag}', mirror: true, value: '${row.n}'");
        rig.run();
        settle(
                "INSERT INTO DB.tags_0 VALUES (1, 10), (1, 11), (2, 20), (3, 30)",
                "INSERT INTO DB.tags_1 VALUES (2, 21), (3, 31)");

        settle("DELETE FROM DB.tags_0 WHERE n = 11", "DELETE FROM DB.tags_1 WHERE n = 21", "TRUNCATE DB.tags_1");
        assertThat(values("tag:*")).containsExactly("tag:1=10", "tag:2=20", "tag:3=30");

        settle("DELETE FROM DB.tags_0 WHERE n = 10", "DROP DATABASE DB");
        assertThat(values("tag:*")).isEmpty();
    }
}
