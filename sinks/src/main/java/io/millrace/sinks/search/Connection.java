package io.millrace.sinks.search;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.Socket;
import java.net.URI;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.agrona.CloseHelper;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.DefaultConnectionReuseStrategy;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.message.MessageSupport;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP/1.1 connection, which blocks without a time-out. The JDK's own client took three times the CPU for a bulk request.
 * One thread at a time uses it; any may close it, which ends the wait.
 */
final class Connection implements AutoCloseable {
    private static final Http1Config LIMITS = Http1Config.custom()
            .setMaxLineLength(64 << 10)
            .setMaxHeaderCount(500)
            .build();

    private final URI server;
    private final @Nullable SSLSocketFactory tls;
    private final Proxy proxy;

    /** Below TLS, whose own close would wait for a write that is stuck. */
    private final Socket socket;

    private final DefaultBHttpClientConnection http = new DefaultBHttpClientConnection(LIMITS);
    private boolean reusable;
    private long usedNs;

    /** It connects with its first request. */
    Connection(URI server, @Nullable SSLSocketFactory tls) {
        this.server = server;
        this.tls = tls;
        proxy = proxyFor(server);
        // Given a proxy, the socket asks it for a tunnel.
        socket = new Socket(tls == null ? Proxy.NO_PROXY : proxy);
    }

    private static Proxy proxyFor(URI server) {
        ProxySelector selector = ProxySelector.getDefault();
        Proxy first =
                selector == null ? Proxy.NO_PROXY : selector.select(server).get(0);
        return first.type() == Proxy.Type.HTTP ? first : Proxy.NO_PROXY;
    }

    /** Whether requests go to a proxy as they are, and must name the server in their first line. */
    boolean isForwarded() {
        return tls == null && proxy.type() == Proxy.Type.HTTP;
    }

    /** Whether its last answer was whole, and the server has not said that it will hang up. */
    boolean isReusable() {
        return reusable;
    }

    long idleNs() {
        return System.nanoTime() - usedNs;
    }

    /** Sends the request, and reads up to so much of the reply's body. */
    Answer exchange(ClassicHttpRequest request, int maxReplyBytes) throws IOException, HttpException {
        reusable = false;
        if (!socket.isConnected()) {
            connect();
        }
        IOException unsent = send(request);
        ClassicHttpResponse response;
        try {
            do {
                response = http.receiveResponseHeader();
            } while (response.getCode() < HttpStatus.SC_OK);
        } catch (IOException e) {
            throw unsent == null ? e : unsent;
        }
        byte[] body = new byte[0];
        if (MessageSupport.canResponseHaveBody(request.getMethod(), response)) {
            http.receiveResponseEntity(response);
            body = response.getEntity().getContent().readNBytes(maxReplyBytes);
        }
        reusable = unsent == null
                && body.length < maxReplyBytes
                && DefaultConnectionReuseStrategy.INSTANCE.keepAlive(request, response, HttpCoreContext.create());
        usedNs = System.nanoTime();
        return new Answer(response.getCode(), body);
    }

    /** Returns the failure if the server hung up first. It may still have said why, such as that the request is too large. */
    private @Nullable IOException send(ClassicHttpRequest request) throws HttpException {
        try {
            http.sendRequestHeader(request);
            if (request.getEntity() != null) {
                http.sendRequestEntity(request);
            }
            http.flush();
            return null;
        } catch (IOException e) {
            return e;
        }
    }

    private void connect() throws IOException {
        int port = server.getPort() >= 0 ? server.getPort() : tls == null ? 80 : 443;
        if (isForwarded()) {
            InetSocketAddress address = (InetSocketAddress) proxy.address();
            socket.connect(new InetSocketAddress(address.getHostString(), address.getPort()));
        } else if (proxy.type() == Proxy.Type.HTTP) {
            socket.connect(InetSocketAddress.createUnresolved(server.getHost(), port));
        } else {
            socket.connect(new InetSocketAddress(server.getHost(), port));
        }
        socket.setTcpNoDelay(true);
        if (tls == null) {
            http.bind(socket);
            return;
        }
        SSLSocket secure = (SSLSocket) tls.createSocket(socket, server.getHost(), port, true);
        SSLParameters parameters = secure.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        secure.setSSLParameters(parameters);
        secure.startHandshake();
        http.bind(secure);
    }

    @Override
    public void close() {
        CloseHelper.quietClose(socket);
    }
}
