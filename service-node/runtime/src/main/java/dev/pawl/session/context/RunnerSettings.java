package dev.pawl.session.context;

import com.sun.management.OperatingSystemMXBean;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.LentFiles;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;

/**
 * What a node allows its sessions.
 *
 * @param mappingMemory bytes that a mapping may hold before it spills, where no node shares out its own
 * @param freeSpaceReserve bytes of shared storage that a spool leaves free, so that the journal always has room
 * @param scratch a local directory of this process's own, for what a mapping spills; it may not exist yet
 * @param connectors Pawl's own, and those in the drivers directory
 */
public record RunnerSettings(long mappingMemory, long freeSpaceReserve, Path scratch, Connectors connectors) {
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

    /** Of the host, or of the container. */
    public static long hostMemory() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    public static long defaultMappingMemory() {
        return hostMemory() / 2;
    }

    /** From the system properties that start with {@code pawl.runner.}. */
    public static RunnerSettings ofProcess() throws IOException {
        String drivers = System.getProperty(PREFIX + "drivers");
        return ofProcess(Connectors.withJarsIn(Optional.ofNullable(drivers).map(Path::of)));
    }

    /** The same, with the given connectors. */
    public static RunnerSettings ofProcess(Connectors connectors) {

        return new RunnerSettings(
                defaultMappingMemory(),
                Long.getLong(PREFIX + "free-space-reserve", 256L << 20),
                Path.of(System.getProperty("java.io.tmpdir"))
                        .resolve("pawl-runner-" + ProcessHandle.current().pid()),
                connectors);
    }
}
