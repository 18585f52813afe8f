package dev.pawl.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** OpenSSH, at which this user logs in with a key. Logins start in {@link #files}. */
public final class OpenSsh extends LoopbackServer {
    public static final String USER = System.getProperty("user.name");
    private static OpenSsh shared;

    public final Path files = directory.resolve("files");
    private final Path sshd = Programs.need("sshd");
    private final String sftpOptions;

    /** @param sftpOptions such as "-P posix-rename" */
    public OpenSsh(String sftpOptions) {
        this.sftpOptions = sftpOptions;
        Command.perform(() -> Files.createDirectory(files));
        if (Programs.isRoot()) {
            Command.perform(() -> Files.createDirectories(Path.of("/run/sshd")));
        }
        List.of("ed25519", "ecdsa").forEach(kind -> key("host-" + kind, kind, ""));
        write("authorized", key("user", "ed25519", "") + key("locked", "rsa", "open sesame"));
        // Not the kind of key that clients ask for first.
        write("known_hosts", "[" + HOST + "]:" + port + " " + Command.read(directory.resolve("host-ed25519.pub")));
        start();
    }

    public static synchronized OpenSsh shared() {
        shared = shared == null ? new OpenSsh("") : shared;
        return shared;
    }

    public String yaml(String... keys) {
        return "{sftp: \"%5$s:%d\", user: %s, key-file: %s/user, known-hosts-file: %3$s/known_hosts%s}"
                .formatted(
                        port,
                        USER,
                        directory,
                        Stream.of(keys).map(key -> ", " + key).collect(Collectors.joining()),
                        HOST);
    }

    /** Makes a key, and gives its public half. */
    public String key(String name, String kind, String passphrase) {
        Command.of("ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-a", "1", "-f", directory.resolve(name))
                .run()
                .succeeded();
        return Command.read(directory.resolve(name + ".pub"));
    }

    @Override
    Command command() {
        return Command.of(sshd, "-D", "-e", "-f", write("config", """
                ListenAddress %4$s:%d
                HostKey %s/host-ecdsa
                HostKey %2$s/host-ed25519
                AuthorizedKeysFile %2$s/authorized
                PidFile none
                StrictModes no
                UsePAM yes
                PasswordAuthentication no
                KbdInteractiveAuthentication no
                Subsystem sftp internal-sftp -d %2$s/files %s
                """.formatted(port, directory, sftpOptions, HOST)));
    }
}
