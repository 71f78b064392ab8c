package io.millrace.engine.mysql;

import java.util.Set;

/** Tells a server's errors apart. */
public final class QueryErrors {
    /** Of a server that is out of room, stopping or busy with locks, or a table that was altered just then. */
    private static final Set<Integer> PASSING = Set.of(
            1021, 1037, 1040, 1041, 1047, 1053, 1135, 1158, 1159, 1160, 1161, 1203, 1205, 1213, 1226, 1317, 1412, 1461,
            1615, 1927, 3169, 4031);

    /** Their messages quote names alone. Others may quote a value. */
    private static final Set<Integer> OF_NAMES = Set.of(1044, 1049, 1054, 1142, 1143, 1146, 1242, 1305, 1370, 1792);

    /** No such database or table, or a name that none can have. */
    private static final Set<Integer> ABSENT = Set.of(1049, 1059, 1102, 1103, 1146, 1300);

    /** A database, column, table, index, function or tablespace is not there, also behind a view. */
    private static final Set<Integer> MISSING = Set.of(1049, 1054, 1146, 1176, 1191, 1305, 1356, 1814);

    private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143);

    /** The last words of a server that has ended an idle session, or was told to. */
    private static final Set<Integer> HANG_UP = Set.of(1159, 1927, 4031);

    private static final Set<Integer> OUT_OF_TIME = Set.of(1969, 3024);

    private static final int OUT_OF_SORT_MEMORY = 1038;
    private static final int TABLE_FULL = 1114;

    private QueryErrors() {}

    public static boolean passes(ServerError error) {
        return PASSING.contains(error.code());
    }

    public static boolean isAbsent(ServerError error) {
        return ABSENT.contains(error.code());
    }

    /** Whether the query names something that one DDL statement may have taken away, and the next may bring back. */
    public static boolean mayBeBetweenDdl(ServerError error) {
        return MISSING.contains(error.code());
    }

    /** A server denies a table that it does not have in the same words. */
    public static boolean isDenied(ServerError error) {
        return DENIED.contains(error.code());
    }

    public static boolean isHangUp(ServerError error) {
        return HANG_UP.contains(error.code());
    }

    public static boolean isOutOfTime(ServerError error) {
        return OUT_OF_TIME.contains(error.code());
    }

    /** Why an execution failed, with no value in it. */
    public static String reason(ServerError error) {
        if (isOutOfTime(error)) {
            return "The query ran out of time. Add an index that serves it.";
        } else if (error.code() == OUT_OF_SORT_MEMORY) {
            return "The query ran out of sort memory. Raise the server's sort_buffer_size, or add an index for its order.";
        } else if (error.code() == TABLE_FULL) {
            return "The query's temporary table is full. Select less, or give the server's temporary tables more room.";
        }
        return OF_NAMES.contains(error.code())
                ? error.getMessage() + "."
                : "The server answered with error %d. Run the query by hand to see why.".formatted(error.code());
    }
}
