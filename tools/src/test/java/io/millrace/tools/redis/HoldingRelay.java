package io.millrace.tools.redis;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** Relays one loopback connection, and can hold its requests back, as a slow network does. */
final class HoldingRelay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    private final Socket server;
    private final Semaphore gate = new Semaphore(1);
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @SuppressWarnings("FutureReturnValueIgnored") // Both directions end by failing, when the relay closes.
    HoldingRelay(int targetPort) throws IOException {
        server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
        threads.submit(() -> {
            try (Socket client = listener.accept()) {
                threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
                byte[] buffer = new byte[8192];
                InputStream requests = client.getInputStream();
                for (int length = requests.read(buffer); length > 0; length = requests.read(buffer)) {
                    gate.acquire();
                    server.getOutputStream().write(buffer, 0, length);
                    gate.release();
                }
            }
            return null;
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    void hold() {
        gate.acquireUninterruptibly();
    }

    void release() {
        gate.release();
    }

    @Override
    public void close() throws IOException {
        threads.shutdownNow();
        listener.close();
        server.close();
    }
}
