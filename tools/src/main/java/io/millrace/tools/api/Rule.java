package io.millrace.tools.api;

import static java.util.Objects.requireNonNull;

import io.millrace.rules.api.Check;
import io.millrace.tools.config.Additions.Setting;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rule written in code, for {@link Millrace.Builder#rule}. It is immutable: each method returns a changed copy. */
public final class Rule {
    private final String name;
    private final List<Setting> settings;
    private final @Nullable Check check;

    private Rule(String name, List<Setting> settings, @Nullable Check check) {
        this.name = name;
        this.settings = settings;
        this.check = check;
    }

    /**
     * {@return a rule that matches every change of its tables} It still needs {@link #writeTo}.
     *
     * @param name unique in its pipeline
     * @param table {@code db.table}, in which {@code *} stands for any characters
     */
    public static Rule on(String name, String table) {
        return new Rule(name, List.of(new Setting("name", requireNonNull(name))), null).set("table", table);
    }

    /**
     * {@return this rule with that condition}
     *
     * @param expression in Aviator's syntax, such as {@code row.status == 'PAID'}
     */
    public Rule when(String expression) {
        return set("when", expression);
    }

    /**
     * {@return this rule with that check, which runs if {@link #when} passed}
     *
     * @param check trusted code, which several threads call
     */
    public Rule check(Check check) {
        return new Rule(name, settings, requireNonNull(check));
    }

    /**
     * {@return this rule, writing there}
     *
     * @param sink a sink's name
     * @param key the key's template, in which <code>${…}</code> is an expression on the change
     */
    public Rule writeTo(String sink, String key) {
        return set("sink", sink).set("key", key);
    }

    /**
     * {@return this rule with any other setting of a rule}
     *
     * @param key as in a configuration file, such as {@code ttl}
     * @param value as for {@link Millrace.Builder#set}
     */
    public Rule set(String key, Object value) {
        if (key.equals("name")) {
            throw new IllegalArgumentException("A rule keeps its name. Give the name to Rule.on.");
        }
        Setting setting = new Setting(key, requireNonNull(value));
        return new Rule(
                name, Stream.concat(settings.stream(), Stream.of(setting)).toList(), check);
    }

    String name() {
        return name;
    }

    List<Setting> settings() {
        return settings;
    }

    @Nullable
    Check javaCheck() {
        return check;
    }
}
