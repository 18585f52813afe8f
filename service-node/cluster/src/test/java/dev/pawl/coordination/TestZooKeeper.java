package dev.pawl.coordination;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A real ZooKeeper server in the test's JVM, which can be stopped and brought back on the same port. */
public final class TestZooKeeper implements AutoCloseable {
    private final Path directory;
    private Path data;
    private int port;
    private ServerCnxnFactory connections;
    private ZooKeeperServer server;

    public TestZooKeeper(Path directory) throws IOException, InterruptedException {
        System.setProperty("zookeeper.preAllocSize", "64");
        this.directory = directory;
        startEmpty();
    }

    public ZooKeeperSettings settings(Duration zkSessionTimeout) {
        return new ZooKeeperSettings(address(), "test", "the secret", zkSessionTimeout);
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public void startEmpty() throws IOException, InterruptedException {
        data = Files.createTempDirectory(directory, "zookeeper");
        start();
    }

    public void start() throws IOException, InterruptedException {
        server = new ZooKeeperServer(data.toFile(), data.toFile(), 100);
        server.setMaxSessionTimeout(60_000);
        connections = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        connections.startup(server);
        port = connections.getLocalPort();
    }

    public void expireEveryZkSession() {
        server.getZKDatabase().getSessions().forEach(server::expire);
    }

    @Override
    public void close() {
        connections.shutdown();
    }
}
