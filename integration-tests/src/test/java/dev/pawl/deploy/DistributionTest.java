package dev.pawl.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DistributionTest {
    @TempDir
    Path directory;

    @Test
    void archiveRunsTheDemoForAUserWhoIsNotRootAndLeavesNothingBehind() throws IOException {
        Path pawl = unpack(Distribution.get().archive()).resolve("bin/pawl");
        Path temporary = open(Files.createDirectory(directory.resolve("tmp")));

        String story = asOrdinaryUser(pawl, "demo", "--rows", 1_000_000)
                .env("TMPDIR", temporary)
                .within(Duration.ofMinutes(5))
                .run()
                .succeeded()
                .out();

        assertThat(story).contains("kill -9", "1,000,000 rows", "exactly once");
        assertThat(temporary).isEmptyDirectory();
        assertThat(ProcessHandle.allProcesses().flatMap(process -> process.info().commandLine().stream()))
                .noneMatch(command -> command.contains(directory.toString()));
    }

    @Test
    void clientArchiveIsSmallAndSaysWhatItCannotDo() throws IOException {
        Path archive = Distribution.get().clientArchive();
        Path bin = unpack(archive).resolve("bin");
        Path linked = Files.createSymbolicLink(directory.resolve("pmcmd"), bin.resolve("pmcmd"));

        assertThat(bin.resolveSibling("lib/classes.list"))
                .as("the rehearsal reached its end")
                .content()
                .contains("dev/pawl/app/DemoData");
        assertThat(Files.size(archive)).isLessThan(25 << 20);
        assertThat(asOrdinaryUser(linked, "version").run().succeeded().out()).contains("Pawl");
        assertThat(asOrdinaryUser(bin.resolve("pawl"), "--help")
                        .run()
                        .succeeded()
                        .out())
                .contains("start");
        assertThat(asOrdinaryUser(bin.resolve("pawl"), "node").run().exited(2).err())
                .contains("client-only");
    }

    /** Into a path with a space in it. */
    private Path unpack(Path archive) throws IOException {
        Path place = open(Files.createDirectory(open(directory).resolve("my programs")));
        Path copy = Files.copy(archive, directory.resolve("download.tar.gz"));
        asOrdinaryUser("tar", "-xzf", copy, "--strip-components=1", "-C", place)
                .run()
                .succeeded();
        return place;
    }

    private Command asOrdinaryUser(Object... words) {
        List<Object> prefix = Programs.isRoot()
                ? List.of(Programs.need("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups")
                : List.of();
        return Command.of(prefix, List.of(words))
                .in(directory)
                .env("HOME", directory)
                .env("XDG_CACHE_HOME", "");
    }

    private static Path open(Path path) throws IOException {
        return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
    }
}
