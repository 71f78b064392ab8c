package io.millrace.sinks.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.millrace.engine.error.MillraceException;
import io.millrace.engine.tls.TlsContexts;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ConnectTimeoutException;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;

/** Makes links, which share one Lettuce client and one event loop. One thread at a time connects; any may close. */
final class RedisConnector implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(4);

    static {
        // Their Flight Recorder events load much of JFR, which slows every start.
        System.getProperties().putIfAbsent("io.lettuce.core.jfr", "false");
        System.getProperties().putIfAbsent("io.netty.jfr.enabled", "false");
    }

    private final DefaultEventLoopGroupProvider loops = new DefaultEventLoopGroupProvider(1);
    private final ClientResources resources;
    private final RedisClient client;
    private final Duration timeout;
    private volatile ReplyGrouper nextGrouper = new ReplyGrouper();
    private volatile Executor eventLoop = Runnable::run;
    private volatile CompletableFuture<Void> handshake = new CompletableFuture<>();
    private volatile boolean closed;

    RedisConnector(RedisSettings settings, RedisURI uri) {
        timeout = settings.namesTimeout() && !uri.getTimeout().isZero() ? uri.getTimeout() : TIMEOUT;
        ClientOptions options = ClientOptions.builder()
                // Lettuce would send unanswered commands again, and so repeat writes.
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .protocolVersion(ProtocolVersion.RESP2)
                .requestQueueSize(16)
                // A link times its exchanges itself, by their size.
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(SocketOptions.builder().connectTimeout(timeout).build())
                .sslOptions(tls(settings, uri))
                .build();
        resources = ClientResources.builder()
                .eventLoopGroupProvider(loops)
                // The system's resolver: Netty's own is slow to load, and falls back on public name servers.
                .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        // The default allocator maps fresh memory for each buffer as large as a batch.
                        channel.config().setAllocator(PooledByteBufAllocator.DEFAULT);
                        String decoder =
                                channel.pipeline().context(CommandHandler.class).name();
                        channel.pipeline().addBefore(decoder, null, nextGrouper);
                        eventLoop = channel.eventLoop();
                        handshake = channel.pipeline()
                                .get(RedisHandshakeHandler.class)
                                .channelInitialized()
                                .toCompletableFuture();
                    }
                })
                .build();
        client = RedisClient.create(resources);
        client.setOptions(options);
    }

    private static SslOptions tls(RedisSettings settings, RedisURI uri) {
        Path ca = settings.ca();
        Path cert = settings.cert();
        Path key = settings.key();
        if ((cert == null) != (key == null)) {
            throw new MillraceException("A Redis sink's cert and key go together. Set both, or neither.");
        }
        if (!uri.isSsl() && (ca != null || cert != null)) {
            throw new MillraceException(
                    "A Redis sink has TLS files, but its uri does not use TLS. Begin it with rediss.");
        }
        if (uri.isSsl()) {
            // A wrong file stops the start, and is not retried for ever.
            loadTlsFiles(settings, SslContextBuilder.forClient());
        }
        return SslOptions.builder()
                .jdkSslProvider()
                // Lettuce calls it for each connection, so a renewed certificate needs no restart.
                .sslContext(context -> loadTlsFiles(settings, context))
                .build();
    }

    private static void loadTlsFiles(RedisSettings settings, SslContextBuilder context) {
        try {
            if (settings.ca() != null) {
                context.trustManager(TlsContexts.trust(settings.ca()));
            }
            if (settings.cert() != null) {
                context.keyManager(TlsContexts.identity(settings.cert(), settings.key()));
            }
        } catch (IOException | GeneralSecurityException | MillraceException e) {
            throw new MillraceException("Cannot use a Redis sink's TLS files: " + e.getMessage(), e);
        }
    }

    /**
     * Connects and logs in.
     *
     * @param role what the server is, for messages
     * @param login the URI whose user, TLS and database to use
     */
    RedisLink connect(String role, Address address, RedisURI login) {
        String name = role + " at " + address;
        if (closed) {
            throw RedisLink.unavailable(name, "the sink is closing");
        }
        RedisURI uri = RedisURI.Builder.redis(address.host(), address.port())
                .withSsl(login)
                .withAuthentication(login)
                .withDatabase(login.getDatabase())
                .withTimeout(timeout)
                .build();
        if (login.getClientName() != null) {
            uri.setClientName(login.getClientName());
        }
        ReplyGrouper grouper = new ReplyGrouper();
        nextGrouper = grouper;
        handshake = new CompletableFuture<>();
        try {
            RedisLink link = new RedisLink(name, client.connect(ByteArrayCodec.INSTANCE, uri), grouper, timeout);
            // A command is rejected until the event loop has finished activating the connection.
            CompletableFuture.runAsync(() -> {}, eventLoop)
                    .completeOnTimeout(null, timeout.toNanos(), TimeUnit.NANOSECONDS)
                    .join();
            return link;
        } catch (RuntimeException e) {
            // If the server refuses the login before Lettuce listens for it, Lettuce only says that the connection has
            // closed.
            Throwable cause = handshake
                    .handle((done, refusal) -> refusal instanceof RedisCommandExecutionException
                                    || (refusal != null && refusal.getCause() instanceof RedisCommandExecutionException)
                            ? refusal
                            : e)
                    .getNow(e);
            throw RedisLink.unavailable(name, reason(cause) + hint(cause, login));
        }
    }

    private static String hint(Throwable failure, RedisURI login) {
        if (!reason(failure).matches("(?is).*(reset|closed|time-out).*")) {
            return "";
        }
        return login.isSsl()
                ? ". Check that this port speaks TLS, and whether it wants a client certificate"
                : ". If this port speaks TLS, begin the uri with rediss";
    }

    static String reason(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null && !(cause instanceof SSLException)) {
            cause = cause.getCause();
        }
        String message = Objects.toString(cause.getMessage(), cause.getClass().getSimpleName());
        if (cause instanceof SSLException) {
            // Netty dumps the bytes that it did not understand.
            return "TLS failed: " + message.replaceFirst("(?s)(record): .*", "$1")
                    + ". Check ca, cert, key and the host name";
        } else if (cause instanceof RedisCommandExecutionException) {
            return new RedisError(message).explain();
        } else if (cause instanceof RedisCommandTimeoutException || cause instanceof ConnectTimeoutException) {
            return "it did not answer (time-out)";
        } else if (cause instanceof UnknownHostException) {
            return "its host name is unknown";
        }
        return message;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The threads are daemons, and end by themselves.
    public synchronized void close() {
        if (!closed) {
            closed = true;
            client.shutdownAsync(0, 1, TimeUnit.SECONDS).whenComplete((done, failure) -> {
                resources.shutdown(0, 1, TimeUnit.SECONDS);
                loops.shutdown(0, 1, TimeUnit.SECONDS);
            });
        }
    }
}
