package dev.pawl.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Hosts in network namespaces of their own, joined by a bridge and to nothing else. Host N has the address 192.0.2.N
 * on eth0. Closing the network kills whatever runs in it.
 */
public final class Network implements AutoCloseable {
    private final Path ip;
    private final String prefix =
            "pawl" + Integer.toHexString(ThreadLocalRandom.current().nextInt()) + "-";
    private final List<String> namespaces = new ArrayList<>();

    /** Makes hosts 1 to {@code hosts}. */
    public Network(int hosts) {
        ip = Programs.need("ip");
        Programs.needRoot();
        String hub = add(0);
        ip(hub, "link add hub up type bridge");
        for (int host = 1; host <= hosts; host++) {
            String namespace = add(host);
            ip(
                    hub,
                    "link add port" + host + " type veth peer name eth0 netns " + namespace,
                    "link set port" + host + " master hub up");
            ip(namespace, "link set lo up", "address add " + address(host) + "/24 dev eth0", "link set eth0 up");
        }
    }

    public static String address(int host) {
        return "192.0.2." + host;
    }

    /** A command that runs on a host. Its process is the command's own. */
    public Command on(int host, Object... words) {
        return Command.of(ip, "netns", "exec", prefix + host, List.of(words));
    }

    /** Pulls the host's cable, or puts it back. */
    public void setConnected(int host, boolean connected) {
        ip(prefix + 0, "link set port" + host + (connected ? " up" : " down"));
    }

    public boolean holds(int host, String address) {
        return ip(prefix + host, "address show dev eth0").contains(" " + address + "/");
    }

    @Override
    public void close() {
        for (String namespace : namespaces) {
            Command.of(ip, "netns", "pids", namespace)
                    .run()
                    .out()
                    .lines()
                    .forEach(pid -> ProcessHandle.of(Long.parseLong(pid)).ifPresent(ProcessHandle::destroyForcibly));
            Command.of(ip, "netns", "delete", namespace).run();
        }
    }

    private String add(int host) {
        Command.of(ip, "netns", "add", prefix + host).run().succeeded();
        namespaces.add(prefix + host);
        return prefix + host;
    }

    private String ip(String namespace, String... commands) {
        return Command.of(ip, "-netns", namespace, "-batch", "-")
                .input(String.join("\n", commands) + "\n")
                .run()
                .succeeded()
                .out();
    }
}
