package io.millrace.tools.check;

import io.millrace.engine.mysql.MysqlConnection;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A server's global variables. One that it does not have reads as the empty string. */
record Variables(boolean mariaDb, Map<String, String> values) {
    static Variables read(MysqlConnection connection) throws IOException {
        Map<String, String> values = new HashMap<>();
        connection.stream(
                "SHOW GLOBAL VARIABLES",
                row -> values.put(String.valueOf(row.text(0)), Objects.requireNonNullElse(row.text(1), "")));
        return new Variables(connection.isMariaDb(), values);
    }

    String get(String name) {
        return values.getOrDefault(name, "");
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    boolean isOn(String name) {
        return get(name).equals("ON");
    }

    /** The statement that sets a variable, and what keeps it through a restart. */
    String howToSet(String name, String value) {
        return has("persisted_globals_load")
                ? "Run: SET PERSIST %s = %s;".formatted(name, value)
                : "Run: SET GLOBAL %s = %s; and put %s=%s in the server's options.".formatted(name, value, name, value);
    }
}
