package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Distribution;
import dev.pawl.harness.Programs;
import dev.pawl.harness.Walkthrough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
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
        assertThat(processesOfTheInstallation()).noneMatch(command -> command.contains("dev.pawl.app.Main"));
        // The first command of an installation orders the class archives, which may still be in the making.
        asOrdinaryUser(pawl.getParent().resolveSibling("libexec/make-archives"))
                .run()
                .succeeded();
        await("the end of every process")
                .until(() -> processesOfTheInstallation().isEmpty());
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void archiveRunsTheTutorialForAUserWhoIsNotRoot() throws IOException {
        Path home = unpack(Distribution.get().archive());

        Walkthrough.follow(
                home.resolve("docs/tutorial.md"),
                script -> asOrdinaryUser("bash", "-c", script)
                        .env("PATH", home.resolve("bin") + ":" + System.getenv("PATH")));

        assertThat(directory.resolve("shop/out/sent_2027-01-05.csv")).content().contains("west,1,12.00");
        asOrdinaryUser(home.resolve("libexec/make-archives")).run().succeeded();
    }

    private List<String> processesOfTheInstallation() {
        return ProcessHandle.allProcesses()
                .flatMap(process -> process.info().commandLine().stream())
                .filter(command -> command.contains(directory.toString()))
                .toList();
    }

    @Test
    void clientArchiveIsSmallAndSaysWhatItCannotDo() throws IOException {
        Path archive = Distribution.get().clientArchive();
        Path bin = unpack(archive).resolve("bin");
        Path linked = Files.createSymbolicLink(directory.resolve("pmcmd"), bin.resolve("pmcmd"));

        assertThat(bin.resolveSibling("lib/classes.list"))
                .as("the rehearsal reached its end")
                .content()
                .contains("dev/pawl/app/local/DemoData");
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

    @Test
    void commandsWaitForNoClassArchiveAndKeepItInEveryTimeZone() throws IOException {
        Path home = unpack(Distribution.get().clientArchive());
        Path cache = open(Files.createDirectory(directory.resolve("cache")));
        Path lock = open(Files.createFile(cache.resolve("lock")));
        Command version = asOrdinaryUser(home.resolve("bin/pmcmd"), "version").env("PAWL_CACHE_DIR", cache);
        try (Command.Running maker = Command.of("flock", lock, "sh", "-c", "echo held; exec sleep 600")
                .start()) {
            await("the lock").until(() -> maker.out().contains("held"));
            version.run().succeeded();
            assertThat(cache).isDirectoryNotContaining("glob:**.jsa");
        }

        Command make = asOrdinaryUser(home.resolve("libexec/make-archives")).env("PAWL_CACHE_DIR", cache);
        make.env("TZ", "UTC").run().succeeded();
        Command list = Command.of("sh", "-c", "stat -c '%n %i %.9Y' *.jsa").in(cache);
        String made = list.run().succeeded().out();
        make.env("TZ", "Asia/Tokyo").run().succeeded();
        assertThat(list.run().out()).isEqualTo(made);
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
