package dev.pawl.gateway;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.pawl.threads.Threads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The JDK's HTTP server, which starts in milliseconds, with limits on what a caller can hold. */
final class HttpPort implements AutoCloseable {
    private static final int MOST_THREADS = 512;

    /** The server takes these from system properties alone. An operator's own values stand. */
    private static final Map<String, String> LIMITS = Map.of(
            "sun.net.httpserver.nodelay",
            "true",
            "sun.net.httpserver.maxReqTime",
            "60",
            // A connection that is closed with a request unread is reset, and its client never sees the answer.
            "sun.net.httpserver.drainAmount",
            Long.toString(1L << 30),

            // The hub answers a wait when its run has ended.
            "sun.net.httpserver.maxRspTime",
            Long.toString(Duration.ofDays(7).toSeconds()),
            "jdk.httpserver.maxConnections",
            "4096");

    interface Routes {
        void serve(HttpCall call) throws IOException;
    }

    private final InetSocketAddress address;
    private final @Nullable Tls tls;
    private final Routes routes;
    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MOST_THREADS, 30, TimeUnit.SECONDS, new SynchronousQueue<>(), Threads.named("http"));
    private @Nullable HttpServer server;

    HttpPort(InetSocketAddress address, @Nullable Tls tls, Routes routes) {
        this.address = address;
        this.tls = tls;
        this.routes = routes;
    }

    void start() {
        LIMITS.forEach(System.getProperties()::putIfAbsent);
        try {
            if (tls == null) {
                server = HttpServer.create(address, MOST_THREADS);
            } else {
                HttpsServer secure = HttpsServer.create(address, MOST_THREADS);
                secure.setHttpsConfigurator(new HttpsConfigurator(tls.context()));
                server = secure;
            }
        } catch (IOException e) {
            throw Gateway.cannotListen(address, e);
        }
        server.setExecutor(threads);
        server.createContext("/", exchange -> routes.serve(new HttpCall(exchange, threads)));
        server.start();
    }

    int port() {
        return Objects.requireNonNull(server).getAddress().getPort();
    }

    @Override
    public void close() {
        if (server != null) {
            server.stop(0);
        }
        threads.shutdownNow();
    }
}
