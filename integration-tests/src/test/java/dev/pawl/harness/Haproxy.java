package dev.pawl.harness;

import dev.pawl.access.Ports;
import dev.pawl.app.local.LocalProcess;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;

/** The shipped configuration of HAProxy, for a cluster on this machine. */
public final class Haproxy {
    private Haproxy() {}

    /**
     * Puts the cluster's addresses and free ports into the text, and starts HAProxy on it. A local cluster has no TLS,
     * which the shipped checks expect.
     *
     * @param nodes those that stand for node1, node2 and node3
     * @param port one that the text binds
     */
    public static Command.Running start(TestCluster cluster, String shipped, List<String> nodes, int port)
            throws IOException {
        String text = shipped.replace(
                        "    parse-resolv-conf\n", "    nameserver unused 127.0.0.1:" + Ports.free() + "\n")
                .replace(" check-ssl ca-file /etc/pawl/ca.crt", "")
                .replace("/etc/pawl", cluster.directory().toString())
                .replace("*:7450", "127.0.0.1:" + Ports.free())
                .replace("*:7451", "127.0.0.1:" + Ports.free());
        for (int number = 1; number <= nodes.size(); number++) {
            LocalProcess node = cluster.process(nodes.get(number - 1));
            text = text.replace(
                            "node" + number + ":7450 port 7451",
                            node.address() + " port " + node.httpAddress().split(":")[1])
                    .replace("node" + number + ":7451", node.httpAddress());
        }
        Path file = Files.writeString(
                cluster.directory().resolve("haproxy.cfg"), text.replaceAll("    server \\w+ node\\d:.*\n", ""));
        Command.Running balancer =
                Command.of(Programs.need("haproxy"), "-db", "-f", file).start();
        TestCluster.await("HAProxy").ignoreExceptions().untilAsserted(() -> new Socket("127.0.0.1", port).close());
        return balancer;
    }

    public static String shipped(String name) throws IOException {
        return Files.readString(Command.CHECKOUT.resolve("deploy").resolve(name));
    }

    /** The master first, so that {@code balance first} sends it each request while it answers. */
    public static List<String> masterFirst(TestCluster cluster) {
        String master = cluster.master();
        return cluster.nodes().stream()
                .sorted(Comparator.comparing(node -> !node.equals(master)))
                .toList();
    }
}
