package io.millrace.engine.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryErrorsTest {
    @ParameterizedTest
    @CsvSource({"1038, sort_buffer_size", "1114, temporary table"})
    void whatTheSameRowWouldMeetAgainIsNoOutage(int code, String remedy) {
        ServerError error = new ServerError(code, "");
        assertThat(QueryErrors.passes(error)).isFalse();
        assertThat(QueryErrors.reason(error)).contains(remedy);
    }
}
