package io.millrace.engine.source;

import io.millrace.engine.sql.TableName;
import java.util.Set;
import java.util.function.Predicate;

/**
 * How strictly a binlog is read.
 *
 * @param watched the tables whose changes must not be missed
 * @param skip transactions to leave out, each a GTID or the {@code FILE:POS} of its start
 * @param needsNames whether a table without column names stops the reading; a pipeline never guesses
 */
record Policy(Predicate<TableName> watched, Set<String> skip, boolean needsNames) {}
