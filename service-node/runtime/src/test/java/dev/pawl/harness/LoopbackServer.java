package dev.pawl.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.access.Ports;
import dev.pawl.storage.DurableFiles;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;

/** A server process on a loopback port, with a directory of its own. It ends with the JVM at the latest. */
public abstract class LoopbackServer implements AutoCloseable {
    /** A campaign gives the address that it has in a network of its own. */
    static final String HOST = System.getProperty("pawl.test-servers", "127.0.0.1");

    public final Path directory = Command.unchecked(() -> Files.createTempDirectory("pawl-server-"));
    public final int port = Command.unchecked(Ports::free);
    private final Thread reaper = new Thread(this::remove);
    private Command.Running server;

    LoopbackServer() {
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    abstract Command command();

    /** Throws or says false until it serves. */
    boolean isReady() throws Exception {
        try (Socket socket = new Socket(HOST, port)) {
            return socket.isConnected();
        }
    }

    public void start() {
        server = command().start();
        Awaitility.await()
                .atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(100))
                .failFast(() -> assertThat(server.process().isAlive())
                        .as(() -> server.out() + server.err())
                        .isTrue())
                .ignoreExceptionsMatching(failure -> failure instanceof Exception)
                .until(this::isReady);
    }

    public void kill() {
        if (server != null) {
            server.close();
            server = null;
        }
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(reaper);
        remove();
    }

    Path write(String name, String text) {
        return Command.unchecked(() -> Files.writeString(directory.resolve(name), text));
    }

    /** Makes server.p12, with the password "secret", and ca.pem, which vouches for it as localhost. */
    void makeCertificate() {
        Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        List<String> store = List.of("-keystore", "server.p12", "-storepass", "secret", "-alias", "server");
        Command.of(
                        keytool,
                        "-genkeypair",
                        store,
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=localhost",
                        "-ext",
                        "san=dns:localhost")
                .in(directory)
                .run()
                .succeeded();
        Command.of(keytool, "-exportcert", store, "-rfc", "-file", "ca.pem")
                .in(directory)
                .run()
                .succeeded();
    }

    private void remove() {
        kill();
        Command.perform(() -> DurableFiles.deleteTree(directory));
    }
}
