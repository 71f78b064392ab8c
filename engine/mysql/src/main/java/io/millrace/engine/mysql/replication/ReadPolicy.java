package io.millrace.engine.mysql.replication;

import io.millrace.engine.sql.TableName;
import java.util.Set;
import java.util.function.Predicate;

/**
 * How strictly a binlog is read.
 *
 * @param watched the tables whose changes are wanted
 * @param required those of them whose changes must not be missed
 * @param skip transactions to leave out, each a GTID or the {@code FILE:POS} of its start
 * @param strict false for looking at a file, where unnamed columns and writes without rows are only warned of
 */
record ReadPolicy(Predicate<TableName> watched, Predicate<TableName> required, Set<String> skip, boolean strict) {}
