package io.millrace.sinks.search;

import io.millrace.engine.bytes.ByteWriter;
import io.millrace.engine.error.UnavailableException;
import io.millrace.engine.thread.Daemons;
import io.millrace.engine.tls.TlsContexts;
import io.millrace.sinks.http.RequestFailures;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLSocketFactory;
import org.agrona.CloseHelper;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.jspecify.annotations.Nullable;

/** Makes requests to one search server, each on a thread and a connection of its own. Its sink's caller owns it; any thread may close it. */
final class SearchClient implements AutoCloseable {
    private static final int SMALL_REPLY_BYTES = 1 << 20;
    private static final int MAX_REPLY_BYTES = 1 << 30;

    /** Hosted servers take as little as 10 MiB. */
    private static final long MAX_BULK_BYTES = 8 << 20;

    /** A firewall may forget an idle connection without a word, and a request on it would wait out its time. */
    private static final Duration MAX_IDLE = Duration.ofSeconds(30);

    private final SearchSettings settings;
    private final URI server;
    private final String bulkPath;
    private final ExecutorService threads = Executors.newCachedThreadPool(Daemons.named("search-request"));
    private final Set<Call> open = ConcurrentHashMap.newKeySet();

    /** The one whose answer was taken last comes first, however long that had waited. */
    private final Deque<HttpConnection> idle = new ConcurrentLinkedDeque<>();

    private @Nullable SSLSocketFactory tls;
    private long maxBulkBytes = MAX_BULK_BYTES;

    SearchClient(SearchSettings settings) {
        this.settings = settings;
        server = URI.create(settings.uri().toASCIIString());
        // The server stops waiting for a shard before we stop waiting for it, so that it can say why.
        bulkPath = "/_bulk?filter_path=items.*.status,items.*.error.type,items.*.error.reason,error.type,error.reason"
                + "&timeout=" + settings.timeout().toMillis() / 2 + "ms";
    }

    /** A request on its way. */
    final class Call {
        private final FutureTask<SearchResponse> task;
        private final long deadlineNs = System.nanoTime() + settings.timeout().toNanos();
        private volatile @Nullable HttpConnection connection;

        private Call(String method, String path, @Nullable ByteWriter body, int maxReplyBytes) {
            SSLSocketFactory secure = tls();
            connection = takeIdle();
            task = new FutureTask<>(() -> {
                HttpConnection used = connection;
                if (used != null) {
                    try {
                        return exchange(used, method, path, body, maxReplyBytes);
                    } catch (IOException hungUp) {
                        // Servers close idle connections. No request does harm if it comes twice.
                        used.close();
                    }
                }
                return exchange(new HttpConnection(server, secure), method, path, body, maxReplyBytes);
            });
        }

        private SearchResponse exchange(
                HttpConnection chosen, String method, String path, @Nullable ByteWriter body, int maxReplyBytes)
                throws IOException, HttpException {
            connection = chosen;
            if (task.isCancelled()) {
                chosen.close();
            }
            return chosen.exchange(request(method, path, body, chosen.isForwarded()), maxReplyBytes);
        }

        /** Throws an {@link UnavailableException} if none comes in time. */
        SearchResponse await() {
            try {
                SearchResponse answer = task.get(deadlineNs - System.nanoTime(), TimeUnit.NANOSECONDS);
                HttpConnection used = connection;
                if (used != null && used.isReusable()) {
                    connection = null;
                    keep(used);
                }
                return answer;
            } catch (ExecutionException | TimeoutException | CancellationException e) {
                throw new UnavailableException(RequestFailures.describe(e, "search server", "server"));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw closed();
            } finally {
                giveUp();
            }
        }

        /** The server may still carry it out. */
        void giveUp() {
            task.cancel(false);
            CloseHelper.close(connection);
            open.remove(this);
        }
    }

    SearchResponse get(String path) {
        return start(new Call("GET", path, null, SMALL_REPLY_BYTES)).await();
    }

    SearchResponse post(String path, ByteWriter json) {
        return start(new Call("POST", path, json, SMALL_REPLY_BYTES)).await();
    }

    /** Sends that JSON, for a reply that may hold documents. */
    SearchResponse send(String method, String path, ByteWriter json) {
        int maxReplyBytes = (int) Math.min(MAX_REPLY_BYTES, Runtime.getRuntime().maxMemory() / 8);
        return start(new Call(method, path, json, maxReplyBytes)).await();
    }

    /** A larger document goes alone. */
    long maxBulkBytes() {
        return maxBulkBytes;
    }

    /** Lowers that for good, when the server has found a request too large. */
    void limitBulksTo(long bytes) {
        maxBulkBytes = Math.min(maxBulkBytes, bytes);
    }

    /** Starts a bulk request, which the caller must await or give up. */
    Call bulk(List<BulkAction> actions, long sizeBytes) {
        // Never reused: a request that was given up may still be reading it.
        ByteWriter lines = new ByteWriter((int) sizeBytes);
        for (BulkAction action : actions) {
            action.writeTo(lines);
        }
        // Each error may quote its document.
        long maxReplyBytes = Math.min(MAX_REPLY_BYTES, SMALL_REPLY_BYTES + 4096L * actions.size() + 4 * sizeBytes);
        return start(new Call("POST", bulkPath, lines, (int) maxReplyBytes));
    }

    private Call start(Call call) {
        open.add(call);
        try {
            threads.execute(call.task);
            return call;
        } catch (RejectedExecutionException e) {
            call.giveUp();
            throw closed();
        }
    }

    private ClassicHttpRequest request(String method, String path, @Nullable ByteWriter body, boolean forwarded) {
        ClassicHttpRequest request = new BasicClassicHttpRequest(method, (String) null);
        request.setPath((forwarded ? server.toString() : server.getRawPath()) + path);
        request.addHeader("Host", server.getRawAuthority());
        request.addHeader("User-Agent", "Millrace");
        request.addHeader("Accept", "application/json");
        if (settings.authorization() != null) {
            request.addHeader("Authorization", settings.authorization());
        }
        if (body != null) {
            request.addHeader("Content-Type", path.equals(bulkPath) ? "application/x-ndjson" : "application/json");
            request.addHeader("Content-Length", body.size());
            request.setEntity(new ByteArrayEntity(body.array(), 0, body.size(), null));
        }
        return request;
    }

    private @Nullable SSLSocketFactory tls() {
        if (tls == null && server.getScheme().equalsIgnoreCase("https")) {
            tls = settings.ca() == null && settings.cert() == null
                    ? (SSLSocketFactory) SSLSocketFactory.getDefault()
                    : TlsContexts.of(settings.ca(), settings.cert(), settings.key())
                            .getSocketFactory();
        }
        return tls;
    }

    private @Nullable HttpConnection takeIdle() {
        for (Iterator<HttpConnection> all = idle.iterator(); all.hasNext(); ) {
            HttpConnection each = all.next();
            if (each.idleNs() > MAX_IDLE.toNanos()) {
                all.remove();
                each.close();
            }
        }
        return idle.pollFirst();
    }

    private void keep(HttpConnection connection) {
        idle.addFirst(connection);
        if (isClosed()) {
            connection.close();
        }
    }

    private static UnavailableException closed() {
        return new UnavailableException("The search sink is closed.");
    }

    boolean isClosed() {
        return threads.isShutdown();
    }

    @Override
    public void close() {
        threads.shutdown();
        open.forEach(Call::giveUp);
        idle.forEach(HttpConnection::close);
    }
}
