package io.millrace.engine.deadletter;

import io.millrace.engine.bytes.ByteReader;
import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.error.StoredFormat;
import io.millrace.engine.file.SmallFiles;
import io.millrace.engine.position.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/**
 * What lies beside a lane's dead letters while a rule is set aside: the format (4 bytes), the two lists, and a CRC-32C of all
 * that (4). It is replaced whole, so anyone may read it.
 *
 * @param discarded what was discarded, until the lane has had the mirrors among those rules repaired
 */
public record SetAsideFile(List<SetAside> rules, List<Discard> discarded) {
    private static final int FORMAT = 1;
    private static final String LETTERS = "dead-letters";

    /** It ends as the letters' does, since a standby keeps such files through a takeover. */
    private static Path beside(Path letters) {
        String name = letters.getFileName().toString();
        String stem = name.endsWith(LETTERS) ? name.substring(0, name.length() - LETTERS.length()) : name + ".";
        return letters.resolveSibling(stem + "stretches." + LETTERS);
    }

    /** That of the dead letters in that file. */
    public static SetAsideFile of(Path letters) {
        Path file = beside(letters);
        try {
            return parse(Files.readAllBytes(file), file);
        } catch (NoSuchFileException e) {
            return new SetAsideFile(List.of(), List.of());
        } catch (IOException e) {
            throw new MillraceException(file + " cannot be read: " + e + ". Check its permissions.", e);
        }
    }

    private static SetAsideFile parse(byte[] bytes, Path file) {
        int end = bytes.length - Integer.BYTES;
        if (end < Integer.BYTES
                || new ByteReader().wrap(bytes, end, bytes.length).i32() != checksum(bytes, end)) {
            throw new MillraceException(
                    file
                            + " is corrupt. Move it away to go on without the changes that rules have missed while they were set aside.");
        }
        ByteReader in = new ByteReader().wrap(bytes);
        StoredFormat.refuseNewer(file, in.i32(), FORMAT);
        return new SetAsideFile(readList(in, () -> SetAside.read(in)), readList(in, () -> Discard.read(in)));
    }

    static <T> List<T> readList(ByteReader in, Supplier<T> element) {
        return IntStream.range(0, in.i32()).mapToObj(i -> element.get()).toList();
    }

    static Progress readProgress(ByteReader in) {
        return Progress.fromJson(in.string(), "A stretch of a rule that is set aside");
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }

    public boolean isEmpty() {
        return rules.isEmpty() && discarded.isEmpty();
    }

    /** It is durable. */
    void saveBeside(Path letters) throws IOException {
        if (isEmpty()) {
            Files.deleteIfExists(beside(letters));
            SmallFiles.force(letters.resolveSibling("."));
            return;
        }
        ByteWriter out = new ByteWriter(1024).putInt(FORMAT).putInt(rules.size());
        rules.forEach(rule -> rule.write(out));
        out.putInt(discarded.size());
        discarded.forEach(discard -> discard.write(out));
        SmallFiles.replaceDurably(
                beside(letters), out.putInt(checksum(out.array(), out.size())).toArray());
    }
}
