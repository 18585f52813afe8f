package dev.pawl.session.context;

import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.LentFiles;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a node allows its sessions.
 *
 * @param mappingMemory bytes that a mapping may hold before it spills
 * @param freeSpaceReserve bytes of shared storage that a spool leaves free, so that the journal always has room
 * @param scratch a local directory of this process's own, for what a mapping spills; it may not exist yet
 * @param drivers finds the classes in the drivers directory, and Pawl's own
 */
public record Settings(long mappingMemory, long freeSpaceReserve, Path scratch, ClassLoader drivers) {
    private static final String PREFIX = "pawl.runner.";

    /** Makes a directory in the scratch directory, which only this process and its node can enter. */
    public Path scratchFor(String name) throws IOException {
        if (LentFiles.isBorrowed(scratch)) {
            return LentFiles.share(LentFiles.share(scratch).resolve(name));
        }
        return Files.createDirectories(
                scratch.resolve(name),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    /** From the system properties that start with {@code pawl.runner.}. */
    public static Settings ofProcess() throws IOException {
        String drivers = System.getProperty(PREFIX + "drivers");
        return ofProcess(drivers == null ? null : Path.of(drivers));
    }

    /** The same, with the given drivers directory. */
    public static Settings ofProcess(@Nullable Path drivers) throws IOException {
        List<URL> jars = new ArrayList<>();
        for (Path file : drivers == null ? List.<Path>of() : DurableFiles.list(drivers)) {
            if (file.toString().endsWith(".jar")) {
                jars.add(file.toUri().toURL());
            }
        }
        return new Settings(
                Long.getLong(PREFIX + "mapping-memory", 400L << 20),
                Long.getLong(PREFIX + "free-space-reserve", 256L << 20),
                Path.of(System.getProperty("java.io.tmpdir"))
                        .resolve("pawl-runner-" + ProcessHandle.current().pid()),
                new URLClassLoader(jars.toArray(URL[]::new), Settings.class.getClassLoader()));
    }
}
