package dev.pawl.app.local;

import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * A ZooKeeper server on a free loopback port, for the one node of {@code pawl run}. It starts empty, and ends with the
 * process.
 */
public final class EmbeddedZooKeeper {
    private static final int TICK_MILLIS = 250;

    private final ServerCnxnFactory connections;

    public EmbeddedZooKeeper(Path directory) throws IOException, InterruptedException {
        System.setProperty("zookeeper.preAllocSize", "64");
        System.setProperty("zookeeper.forceSync", "no");
        DurableFiles.deleteTree(directory);
        Files.createDirectories(directory);
        ZooKeeperServer server = new ZooKeeperServer(directory.toFile(), directory.toFile(), TICK_MILLIS);
        server.setMaxSessionTimeout(60_000);
        connections = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        connections.startup(server);
    }

    public String address() {
        return "127.0.0.1:" + connections.getLocalPort();
    }
}
