package dev.pawl.app.settings;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Where Pawl itself is. */
public final class Installation {
    private Installation() {}

    /** The {@code bin/pawl} that started this process. */
    public static Path launcher() {
        String launcher = System.getProperty("pawl.launcher");
        if (launcher == null) {
            throw new Refusal(Reason.BAD_REQUEST, "start this command through bin/pawl");
        }
        return Path.of(launcher);
    }

    /** Its own directory for drivers and connectors, if it has one. */
    public static Optional<Path> drivers() {
        return Optional.ofNullable(System.getProperty("pawl.launcher"))
                .map(launcher -> Path.of(launcher).resolveSibling("../drivers").normalize())
                .filter(Files::isDirectory);
    }

    /** That of a node, and the libraries that only sessions use. */
    static String runnerClassPath() {
        return System.getProperty("pawl.runner-class-path", System.getProperty("java.class.path"));
    }
}
