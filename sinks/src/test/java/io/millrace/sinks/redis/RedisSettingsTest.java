package io.millrace.sinks.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.engine.error.MillraceException;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisSettingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://cache:6379/2                        | redis://cache:6379/2
            redis://hunter2@cache                       | redis://***@cache
            redis://:hunter2@cache                      | redis://:***@cache
            rediss://app:hun%40ter:2@cache:1            | rediss://app:***@cache:1
            redis://app:hunter2@a:1,b:2                 | redis://app:***@a:1,b:2
            redis://cache?password=hunter2&database=1   | redis://cache?password=***&database=1
            redis-sentinel://:hunter2@a:1,b:2/3#main    | redis-sentinel://:***@a:1,b:2/3#main
            """)
    void masksSecrets(String uri, String masked) {
        assertThat(new RedisSettings(uri, false, null, null, null)).hasToString(masked);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "hunter2",
                "http://:hunter2@cache",
                "redis://:hunter2 x@cache",
                "redis://hunter2/1@cache",
                "redis://hunter2#x@cache",
                "redis://:hunter2@cache:99999",
                "redis-sentinel://:hunter2@cache"
            })
    void refusesOtherTextWithoutQuotingIt(String uri) {
        assertThatThrownBy(() -> RedisSettings.masked(uri))
                .isInstanceOf(IllegalArgumentException.class)
                .hasNoCause()
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://127.0.0.1:1/3             | true  |             | database numbers
            redis://127.0.0.1:1,127.0.0.1:2   | false |             | several hosts
            redis://127.0.0.1:1               | false | ca.pem      | does not use TLS
            rediss://127.0.0.1:1              | false | missing.pem | missing.pem
            """)
    void refusesSettingsThatCannotWork(String uri, boolean cluster, Path ca, String message) {
        assertThatThrownBy(() -> RedisSinks.create(new RedisSettings(uri, cluster, ca, null, null), "p", "s", "l", "i"))
                .isExactlyInstanceOf(MillraceException.class)
                .hasMessageContaining(message);
    }
}
