package dev.pawl.coordination;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.net.HostAndPort;
import dev.pawl.threads.Threads;
import dev.pawl.v1.ZooKeeperState;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What each server of the ensemble says of itself. */
public final class ZooKeeperServers {
    public static final String DOWN = "down";
    public static final String NOT_SERVING = "not serving";
    private static final int TIMEOUT_MILLIS = 3000;

    private final List<String> addresses;
    private final Map<String, String> states = new ConcurrentHashMap<>();
    private final Set<String> asking = ConcurrentHashMap.newKeySet();

    public ZooKeeperServers(String connect) {
        addresses = List.of(connect.split("/", 2)[0].split(","));
    }

    public List<String> addresses() {
        return addresses;
    }

    /** Asks each on a thread of its own, unless it has yet to answer the last question. */
    public void refresh() {
        addresses.stream()
                .filter(asking::add)
                .forEach(address -> Threads.named("zookeeper-state")
                        .newThread(() -> {
                            states.put(address, ask(address));
                            asking.remove(address);
                        })
                        .start());
    }

    /** Without the servers that have not been asked yet. */
    public ZooKeeperState state(boolean connected) {
        ZooKeeperState.Builder state = ZooKeeperState.newBuilder().setConnected(connected);
        addresses.stream()
                .filter(states::containsKey)
                .forEach(address -> state.addServersBuilder()
                        .setAddress(address)
                        .setState(Objects.requireNonNull(states.get(address))));
        return state.build();
    }

    /** Its role, such as leader; "up" if it has been told not to say. Blocks. */
    public static String ask(String address) {
        try (Socket socket = new Socket()) {
            HostAndPort server = HostAndPort.fromString(address);
            socket.connect(new InetSocketAddress(server.getHost(), server.getPort()), TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.getOutputStream().write("srvr".getBytes(US_ASCII));
            String answer = new String(socket.getInputStream().readNBytes(4096), US_ASCII);
            return answer.lines()
                    .filter(line -> line.startsWith("Mode: "))
                    .map(line -> line.substring("Mode: ".length()))
                    .findFirst()
                    .orElse(answer.contains("whitelist") ? "up" : NOT_SERVING);
        } catch (IOException | IllegalArgumentException e) {
            return DOWN;
        }
    }
}
