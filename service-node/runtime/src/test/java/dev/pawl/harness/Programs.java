package dev.pawl.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** What a test needs beyond a JDK. Without it the test is skipped, and says why; where CI=true it fails. */
public final class Programs {
    /** Where {@code integration-tests/run} puts what is no Debian package. */
    static final Path INSTALLED = Path.of(
            Objects.requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache"),
            "pawl-tests");

    private Programs() {}

    /** The words that start one of those, which are built for x86-64: under QEMU on another processor. */
    static List<Object> forX86(String program) {
        Path file = need(INSTALLED.resolve(program));
        return System.getProperty("os.arch").equals("amd64")
                ? List.of(file)
                : List.of(
                        need("qemu-x86_64-static", INSTALLED + "/qemu/usr/bin"),
                        "-L",
                        INSTALLED + "/qemu/usr/x86_64-linux-gnu",
                        file);
    }

    /** The program, from the PATH, the system's sbin directories or the others given. */
    public static Path need(String program, String... otherDirectories) {
        Optional<Path> found = Stream.concat(
                        Stream.of((System.getenv("PATH") + ":/usr/sbin:/sbin").split(":")), Stream.of(otherDirectories))
                .map(directory -> Path.of(directory, program))
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .findFirst();
        need(found.isPresent(), program + " is not installed");
        return found.orElseThrow();
    }

    /** The program at just this place. */
    public static Path need(Path program) {
        need(Files.isExecutable(program), program + " is not installed");
        return program;
    }

    /** For tests that make network namespaces, or act as another user. */
    public static void needRoot() {
        need(isRoot(), "it needs root");
    }

    public static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    private static void need(boolean present, String lack) {
        if (!present) {
            String message = "This test cannot run: " + lack + ". Run integration-tests/run as root.";
            if ("true".equals(System.getenv("CI"))) {
                Assertions.fail(message);
            }
            Assumptions.abort(message);
        }
    }
}
