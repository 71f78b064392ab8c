package io.millrace.rules.set;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.change.ChangeJson;
import io.millrace.engine.change.ChangeView;
import io.millrace.engine.compress.Compression;
import io.millrace.engine.compress.Compressor;
import io.millrace.engine.write.Recipe;

/** The change as JSON, compressed. Rules with equal payloads share one for each change. */
record Payload(Compression compression) implements Recipe {
    private static final int KEEP_BYTES = 64 << 10;
    private static final ThreadLocal<Tools> TOOLS = ThreadLocal.withInitial(Tools::new);

    private static final class Tools {
        final ChangeJson changeJson = new ChangeJson();
        final Compressor compressor = new Compressor();
        final ByteWriter json = new ByteWriter(4096);
    }

    @Override
    public void write(ChangeView change, ByteWriter out) {
        Tools tools = TOOLS.get();
        ByteWriter json = tools.json;
        try {
            tools.changeJson.write(change, null, json);
            tools.compressor.compress(compression, json.array(), 0, json.size(), out);
        } finally {
            json.clear(KEEP_BYTES);
        }
    }
}
