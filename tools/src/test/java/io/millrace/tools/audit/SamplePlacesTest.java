package io.millrace.tools.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.sql.TableName;
import io.millrace.tools.audit.SamplePlaces.Walk;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SamplePlacesTest {
    @Test
    void goesOnAfterARestartInTheTablesThatItHadNotFinished(@TempDir Path folder) {
        Path file = folder.resolve("places");
        Tables.Table odd = new Tables.Table("shop", new TableName("d b", "t\n1"));
        Tables.Table done = new Tables.Table("shop", new TableName("db", "done"));
        SamplePlaces places = new SamplePlaces(file);
        places.move(Walk.TABLE, "cache", odd, new byte[] {0, -1});
        places.move(Walk.TABLE, "cache", done, new byte[] {1});
        places.move(Walk.TABLE, "cache", done, null);
        places.save();

        SamplePlaces restarted = new SamplePlaces(file);

        assertThat(restarted.of(Walk.TABLE, "cache", odd)).containsExactly(0, -1);
        assertThat(restarted.of(Walk.INDEX, "cache", odd)).isEmpty();
        assertThat(restarted.of(Walk.TABLE, "cache", done)).isEmpty();
    }
}
