package io.millrace.engine.frame;

/** Hands blocks on as whole frames, for readers that are done with each before the next. One thread owns it. */
public final class WholeFrames {
    /** Takes whole frames, which are valid during the call. */
    public interface Reader {
        void read(byte[] bytes, int offset, int limit);

        /** Hears that so many more bytes of files have been read, where the frames come from files. */
        default void advanced(long bytes) {}
    }

    private final FrameJoiner joiner = new FrameJoiner();
    private final Reader reader;

    public WholeFrames(Reader reader) {
        this.reader = reader;
    }

    /** Takes a writer's blocks as one endless segment. */
    public Blocks asOneSegment() {
        return new Blocks() {
            private boolean begun;

            @Override
            public boolean prepare(long bytes, long checkpointBytes) {
                boolean first = !begun;
                begun = true;
                return first;
            }

            @Override
            public void write(byte[] bytes, int length, End end) {
                accept(bytes, 0, length, end);
            }
        };
    }

    public void accept(byte[] bytes, int offset, int length, Blocks.End end) {
        if (!joiner.wants(end)) {
            reader.read(bytes, offset, offset + length);
            return;
        }
        byte[] frame = joiner.add(bytes, offset, length);
        if (frame != null) {
            reader.read(frame, 0, frame.length);
        }
    }
}
