package io.millrace.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class CompilerHintsTest {
    @Test
    void theJvmTakesThem() throws Exception {
        assertThat(CompilerHints.add()).contains("compiler directives added");
    }

    @Test
    void everyMethodThatTheyNameExists() throws Exception {
        String hints;
        try (InputStream in = CompilerHints.class.getResourceAsStream(CompilerHints.RESOURCE)) {
            hints = new String(in.readAllBytes(), UTF_8);
        }
        List<MatchResult> named = Pattern.compile("\"-(io/millrace/[\\w/$]+)\\.(\\w+)\"")
                .matcher(hints)
                .results()
                .toList();

        assertThat(named).isNotEmpty();
        for (MatchResult method : named) {
            Class<?> owner = Class.forName(
                    method.group(1).replace('/', '.'), false, getClass().getClassLoader());
            assertThat(owner.getDeclaredMethods()).extracting(Method::getName).contains(method.group(2));
        }
    }
}
