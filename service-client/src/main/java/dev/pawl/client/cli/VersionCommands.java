package dev.pawl.client.cli;

import com.google.common.collect.ImmutableMap;
import com.google.gson.GsonBuilder;
import dev.pawl.api.FileDiffs;
import dev.pawl.api.Refusal;
import dev.pawl.api.UsersText;
import dev.pawl.client.PawlClient;
import dev.pawl.client.YamlFiles;
import dev.pawl.v1.GetVersionRequest;
import dev.pawl.v1.ListVersionsRequest;
import dev.pawl.v1.ListVersionsResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.v1.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands about a folder's versions. */
final class VersionCommands {
    private VersionCommands() {}

    /** A command about one folder. */
    abstract static class OfFolder extends RemoteCommand {
        @Parameters(index = "0", paramLabel = "FOLDER")
        String folder = "";

        /** @param number 0 for the newest */
        Version version(PawlClient client, int number) {
            return client.getVersion(GetVersionRequest.newBuilder()
                    .setFolder(folder)
                    .setVersion(number)
                    .build());
        }

        static int number(@Nullable Integer given) {
            if (given != null && given < 1) {
                throw new Refusal(Reason.BAD_REQUEST, "versions are numbered from 1");
            }
            return given == null ? 0 : given;
        }
    }

    @Command(description = "List a folder's versions, with who deployed each and when.")
    static final class ListAll extends OfFolder {
        @Override
        int run(PawlClient client) {
            ListVersionsResponse all = client.listVersions(
                    ListVersionsRequest.newBuilder().setFolder(folder).build());
            Table table = new Table("VERSION", "DEPLOYED", "BY", "NOTE");
            all.getVersionsList()
                    .forEach(each -> table.add(
                            each.getVersion(),
                            Times.text(each.getDeployTime()),
                            each.getDeployedBy(),
                            each.getRollbackTo() == 0 ? "" : "rollback to " + each.getRollbackTo()));
            return show(all, table::toString);
        }
    }

    @Command(
            description = {
                "Compare two versions of a folder, or one with a directory.",
                "With no A, the newest is compared with the one before it. A version alone is"
                        + " compared with the newest, and a directory alone is what the newest is compared with."
            })
    static final class Diff extends OfFolder {

        @Parameters(
                index = "1..2",
                arity = "0..2",
                paramLabel = "A [B]",
                description = "A version's number, or a directory.")
        private List<String> sides = new ArrayList<>();

        private record Side(String name, Map<String, String> files, boolean isDirectory, boolean givenConnections) {}

        @Override
        int run(PawlClient client) throws IOException {
            boolean newestFirst = sides.size() == 1 && !isNumber(sides.get(0));
            Version newest = sides.size() < 2 ? version(client, 0) : Version.getDefaultInstance();
            if (sides.isEmpty() && newest.getVersion() == 1) {
                throw new Refusal(
                        Reason.NOT_FOUND, folder + " has only one version; name a directory to compare it with");
            }
            Side one = newestFirst
                    ? side(newest)
                    : side(client, sides.isEmpty() ? Integer.toString(newest.getVersion() - 1) : sides.get(0));
            Side other = sides.size() == 2 || newestFirst ? side(client, sides.get(sides.size() - 1)) : side(newest);
            boolean apart =
                    (one.isDirectory() && other.givenConnections()) || (other.isDirectory() && one.givenConnections());
            if (apart) {
                output.note("Connections are not compared: the deployed ones were given with --connections.");
            }
            List<Map<String, String>> changes =
                    FileDiffs.between(one.name(), one.files(), other.name(), other.files()).getFilesList().stream()
                            .filter(file -> !(apart && YamlFiles.isConnections(file.getName())))
                            .<Map<String, String>>map(file -> ImmutableMap.of(
                                    "name", file.getName(), "change", file.getChange(), "diff", file.getDiff()))
                            .toList();
            System.out.println(
                    output.isJson()
                            ? new GsonBuilder()
                                    .disableHtmlEscaping()
                                    .create()
                                    .toJson(ImmutableMap.of("equal", changes.isEmpty(), "files", changes))
                            : changes.isEmpty()
                                    ? one.name() + " and " + other.name() + " have the same files."
                                    : changes.stream()
                                            .map(change -> change.get("diff"))
                                            .collect(Collectors.joining("\n"))
                                            .replaceAll("[\\p{Cc}&&[^\\n\\t]]", "?"));
            return Pawl.DONE;
        }

        private Side side(PawlClient client, String written) throws IOException {
            return isNumber(written)
                    ? side(version(client, number(Integer.valueOf(written))))
                    : new Side(Path.of(written).toString(), YamlFiles.ofDirectory(Path.of(written)), true, false);
        }

        private Side side(Version version) {
            return new Side(
                    folder + "@" + version.getVersion(), version.getFilesMap(), false, version.getGivenConnections());
        }

        private static boolean isNumber(String written) {
            return written.matches("\\d{1,9}");
        }
    }

    @Command(description = "Write the files of a version into a directory, from which they can be deployed again.")
    static final class Export extends OfFolder {
        @Option(names = "--out", required = true, paramLabel = "DIR", description = "It must hold no YAML file yet.")
        private Path directory = Path.of("");

        @Option(names = "--version", paramLabel = "N", description = "Default: the newest.")
        private @Nullable Integer number;

        @Override
        int run(PawlClient client) throws IOException {
            Version version = version(client, number(number));
            for (String name : version.getFilesMap().keySet()) {
                if (!name.matches("[^/\\\\\\p{Cc}.][^/\\\\\\p{Cc}]*")) {
                    throw new Refusal(
                            Reason.BAD_REQUEST,
                            "the version has a file named " + UsersText.oneLine(name) + ", which is not written out");
                }
            }
            if (!YamlFiles.yamlFiles(Files.createDirectories(directory)).isEmpty()) {
                throw new Refusal(Reason.BAD_REQUEST, directory + " holds YAML files already; name an empty directory");
            }
            for (Map.Entry<String, String> file : version.getFilesMap().entrySet()) {
                Files.writeString(directory.resolve(file.getKey()), file.getValue(), StandardOpenOption.CREATE_NEW);
            }
            return show(
                    version,
                    () -> "Wrote version " + version.getVersion() + " of " + folder + " to " + directory + ": "
                            + String.join(
                                    ", ", new TreeSet<>(version.getFilesMap().keySet())));
        }
    }

    @Command(description = "Make an earlier version the newest, under a new number. Running runs keep theirs.")
    static final class Rollback extends OfFolder {
        @Parameters(
                index = "1",
                arity = "0..1",
                paramLabel = "VERSION",
                description = "Default: the one before the newest.")
        private @Nullable Integer number;

        @Mixin
        private final DeployCommand.Caution caution = new DeployCommand.Caution();

        @Override
        int run(PawlClient client) {
            return DeployCommand.print(
                    client.rollback(RollbackRequest.newBuilder()
                            .setFolder(folder)
                            .setVersion(number(number))
                            .setDryRun(caution.dryRun)
                            .setConfirmRemoval(caution.confirmRemoval)
                            .build()),
                    output,
                    file -> Path.of(folder, file));
        }
    }
}
