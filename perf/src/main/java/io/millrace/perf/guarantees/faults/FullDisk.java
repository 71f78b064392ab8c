package io.millrace.perf.guarantees.faults;

import io.millrace.perf.guarantees.rig.Rig;
import io.millrace.perf.launch.Host;
import io.millrace.perf.launch.Instance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/** Moves the dataDir to a small tmpfs, and fills that. Mounting one takes root. */
public final class FullDisk {
    public static final Fault FAULT =
            new Fault("disk full", 1, Fault.Reach.SHORTENS_JOURNAL, Fault.ONE_PIPELINE, FullDisk::strike);

    private FullDisk() {}

    private static String strike(Rig rig, Random random) throws IOException {
        Instance millrace = rig.millrace();
        Path dataDir = millrace.dataDir();
        Path aside = dataDir.resolveSibling("aside");
        millrace.kill();
        Files.move(dataDir, aside);
        Host.run("mount", "-t", "tmpfs", "-o", "size=128m", "millrace-kit", Files.createDirectory(dataDir));
        String proof;
        try {
            Host.run("cp", "-a", "--sparse=always", aside + "/.", dataDir);
            Host.delete(aside);
            millrace.start();
            rig.awaitDeliveries();
            proof = fill(rig, random);
            rig.awaitDeliveries();
            millrace.terminate();
            Host.run("cp", "-a", dataDir, aside);
        } finally {
            Host.run("umount", "--lazy", dataDir);
        }
        Files.delete(dataDir);
        Files.move(aside, dataDir);
        millrace.start();
        return proof;
    }

    private static String fill(Rig rig, Random random) throws IOException {
        Instance millrace = rig.millrace();
        Path filler = millrace.dataDir().resolve("filler");
        long mark = millrace.mark();
        rig.await("Millrace to report the full disk", () -> {
            long freeBytes = millrace.dataDir().toFile().getUsableSpace();
            if (freeBytes > 0) {
                // It fails once the disk is full, which is its purpose.
                Host.run("sh", "-c", "cat /dev/zero >> \"$0\" || true", filler);
            }
            String said = millrace.saidSince(mark);
            return said.contains("is full") || said.contains("Make room");
        });
        Host.hold(1000 + random.nextInt(1000));
        Files.delete(filler);
        return millrace.saidSince(mark).contains("opened again")
                ? "a write faulted, and Millrace opened its journal again"
                : "Millrace paused its source, and went on";
    }
}
