package dev.pawl.connectors.sftp;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Key;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Location;
import java.util.List;

/** An SFTP server, whose host key must be known. */
public final class Sftp implements Location {
    static final Key<String> KNOWN_HOSTS =
            Key.text("known-hosts-file", "Has the server's host key; ~/.ssh/known_hosts by default.");
    private static final Key<String> ADDRESS = Key.text("sftp", "An SFTP server, as HOST or HOST:PORT.");

    @Override
    public String name() {
        return "sftp";
    }

    @Override
    public List<Key<String>> addressKeys() {
        return List.of(ADDRESS);
    }

    @Override
    public List<Key<?>> connectionKeys() {
        return List.of(KEY_FILE, KNOWN_HOSTS);
    }

    @Override
    public List<String> faults(Endpoint endpoint) {
        if (!endpoint.address()
                .matches("([\\w.-]+|\\[[\\p{XDigit}:.]+])(:[1-9]\\d{0,3}|:[1-5]\\d{4}|:6[0-5]\\d{3})?")) {
            return List.of("sftp is HOST or HOST:PORT, with the user in user and the directory in each file's path");
        } else if (endpoint.user() == null) {
            return List.of("an SFTP connection needs its user");
        } else if (!endpoint.properties().isEmpty()) {
            return List.of("an SFTP connection has no properties");
        }
        return endpoint.options().get(KEY_FILE).isEmpty() && endpoint.password().equals(PasswordSource.NONE)
                ? List.of("an SFTP connection needs a key-file or a password")
                : List.of();
    }

    @Override
    public FileTree open(Endpoint endpoint, Host host) {
        return new SftpTree(endpoint, host);
    }
}
