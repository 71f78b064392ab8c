package io.millrace.engine.pipeline;

import io.millrace.engine.datadir.DataFiles;
import io.millrace.engine.datadir.SinkStarts;
import io.millrace.engine.journal.Journal;
import io.millrace.engine.lane.Lane;
import io.millrace.engine.position.Progress;
import io.millrace.engine.position.ProgressFile;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** From where each lane reads the journals, in the order of the lanes: its progress, or else its sink's start. Any thread may ask. */
record LanePlaces(
        List<PipelineSettings.LanePlan> plans, RunningLanes lanes, SinkStarts starts, List<Journal> journals) {
    /** The same for that journal alone. */
    LanePlaces reading(Journal journal) {
        return new LanePlaces(plans, lanes, starts, List.of(journal));
    }

    /** Up to where each one's sink has every write. */
    List<Progress> delivered() {
        return of(lanes.all().stream().map(Lane::delivered).toList());
    }

    /** Where each would go on from after a restart. */
    List<Progress> resumePoints() {
        return of(lanes.all().stream().map(Lane::resumePoint).toList());
    }

    /** By their notes in that {@code dataDir}, so they need not run yet. */
    List<Progress> noted(Path dataDir) {
        return of(plans.stream()
                .map(plan -> new ProgressFile(DataFiles.checkpoint(dataDir, plan.sink(), plan.name())).get())
                .toList());
    }

    /** For lanes with those progresses. */
    List<Progress> of(List<Progress> progresses) {
        return IntStream.range(0, progresses.size())
                .mapToObj(i -> starts.readFrom(plans.get(i).sink(), progresses.get(i), journals))
                .toList();
    }

    /** Those of the default lanes, which take the alerts, by sink. */
    Map<String, Progress> bySink(List<Progress> places) {
        Map<String, Progress> bySink = new LinkedHashMap<>();
        for (int i = 0; i < places.size(); i++) {
            bySink.putIfAbsent(plans.get(i).sink(), places.get(i));
        }
        return bySink;
    }
}
