package dev.pawl.access;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Ports to listen on. */
public final class Ports {
    private static final Set<Integer> GIVEN = ConcurrentHashMap.newKeySet();

    private Ports() {}

    /**
     * A loopback port that is free now. It lies below the range from which Linux serves outgoing connections, so that
     * it is still free when its process is started again.
     */
    public static int free() throws IOException {
        for (int tries = 1; ; tries++) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            try {
                listen("127.0.0.1", port);
                if (GIVEN.add(port)) {
                    return port;
                }
            } catch (IOException e) {
                if (tries >= 100) {
                    throw e;
                }
            }
        }
    }

    /** Says which setting to change, where a library would give a stack trace. */
    public static void checkFree(String host, int port, String setting) {
        try {
            listen(host, port);
        } catch (IOException e) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "cannot listen on %s, port %d: %s; check the settings bind and %s"
                            .formatted(host, port, e.getMessage(), setting));
        }
    }

    private static void listen(String host, int port) throws IOException {
        new ServerSocket(port, 1, InetAddress.getByName(host)).close();
    }
}
