package io.millrace.sinks.redis;

/** Where one Redis or Sentinel listens. */
record Address(String host, int port) {
    @Override
    public String toString() {
        return host + ":" + port;
    }
}
