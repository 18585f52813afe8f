package dev.pawl.gateway;

import dev.pawl.hub.Hub;
import dev.pawl.threads.Threads;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Hands the hub its requests. A wait holds a thread, so they have threads of their own, and never keep out other calls.
 */
final class HubRoutes implements AutoCloseable {
    private static final int MOST_AT_ONCE = 2000;
    private static final String XML = "text/xml; charset=utf-8";

    private final HubSessions sessions;
    private final Hub hub;
    private final boolean tls;
    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MOST_AT_ONCE, 30, TimeUnit.SECONDS, new SynchronousQueue<>(), Threads.named("hub"));

    HubRoutes(HubSessions sessions, GatewaySettings settings) {
        this.sessions = sessions;
        this.hub = new Hub(settings.hub());
        this.tls = settings.tls() != null;
    }

    /** False if the request is not the hub's. */
    boolean serves(HttpCall call) {
        Optional<String> service = Hub.serviceAt(call.path());
        if (service.isPresent() && !call.method().equals("POST")) {
            String scheme = tls || call.header("X-Forwarded-Proto").orElse("").equals("https") ? "https" : "http";
            call.send(
                    200,
                    XML,
                    Hub.description(
                            service.get(), scheme + "://" + call.header("Host").orElse("localhost")));
        } else if (service.isPresent()) {
            try {
                threads.execute(() -> send(
                        call,
                        hub.answer(
                                call.bytes(),
                                call.header("Content-Type").orElse(""),
                                sessions.access(call.address(), call.header("Pawl-Request-Id")))));
            } catch (RejectedExecutionException e) {
                send(call, Hub.busy("a node serves at most " + MOST_AT_ONCE + " of the hub's requests at once"));
            }
        }
        return service.isPresent();
    }

    private static void send(HttpCall call, Hub.Reply reply) {
        call.send(reply.status(), XML, reply.xml());
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
