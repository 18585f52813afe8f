package dev.pawl.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Passes loopback connections on to a server, and on request delays its answers or cuts one off. */
public final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final AtomicLong allowed = new AtomicLong(Long.MAX_VALUE);
    public final AtomicInteger cuts = new AtomicInteger();
    private volatile Duration delay = Duration.ZERO;

    public Relay(int serverPort) throws IOException {
        start(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
                start(() -> pump(client, server, false));
                start(() -> pump(server, client, true));
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Cuts the connection, once, on which the server's answers go past so many more bytes. */
    public void cutAfter(long bytes) {
        allowed.set(bytes);
    }

    /** Holds back each answer that follows a pause, as a network would: what streams keeps its pace. */
    public Relay delaying(Duration roundTrip) {
        delay = roundTrip;
        return this;
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void pump(Socket from, Socket to, boolean answers) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            boolean streaming = false;
            for (int length = from.getInputStream().read(buffer);
                    length > 0;
                    length = from.getInputStream().read(buffer)) {
                if (answers && allowed.addAndGet(-length) < 0) {
                    allowed.set(Long.MAX_VALUE);
                    cuts.incrementAndGet();
                    return;
                }
                if (answers && !streaming) {
                    LockSupport.parkNanos(delay.toNanos());
                }
                to.getOutputStream().write(buffer, 0, length);
                streaming = length >= 8192;
            }
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void start(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException closed) {
                return;
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
