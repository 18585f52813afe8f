package dev.pawl.spi.contract;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Options;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.Place;
import dev.pawl.spi.SecretFile;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for a session, in a connector's tests.
 *
 * @param workDirectory also gets the scratch files
 * @param password of every connection
 */
public record TrialHost(Path workDirectory, @Nullable String password) implements Host {
    public TrialHost(Path workDirectory) {
        this(workDirectory, null);
    }

    /** A connection as connections.yaml would give it. */
    public static Endpoint endpoint(String addressKey, String address, @Nullable String user, Options options) {
        return new Endpoint(
                "trial",
                addressKey,
                address,
                options,
                null,
                Map.of(),
                user,
                PasswordSource.NONE,
                List.of(),
                Duration.ofSeconds(5),
                0,
                null,
                "PM_",
                new Place("connections.yaml", 1));
    }

    @Override
    public void log(String line) {}

    @Override
    public void checkStop() {}

    @Override
    public void waitingFor(String what) {}

    @Override
    public ZoneId zone() {
        return ZoneOffset.UTC;
    }

    @Override
    public void checkReach(Path file) {}

    @Override
    public Path find(SecretFile file) {
        return workDirectory.resolve(file.path());
    }

    @Override
    public Path scratchFile() {
        return workDirectory.resolve("scratch-" + UUID.randomUUID());
    }

    @Override
    public ClassLoader drivers() {
        return Thread.currentThread().getContextClassLoader();
    }

    @Override
    public @Nullable String password(Endpoint endpoint) {
        return password;
    }
}
