package dev.pawl.app.doctor;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pawl.api.Refusal;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.YamlFiles;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.contract.Contract;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Reason;
import dev.pawl.wire.FolderState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Finds the connection that {@code pawl doctor --connection} names, and runs the dialect's contract on it. */
record ContractCheck(Settings settings, Connectors connectors, Consumer<Findings.Finding> listener) {
    /** How long Ctrl-C waits for the scratch tables to be dropped. */
    private static final int CLEAN_UP_SECONDS = 60;

    private record Found(Map<String, String> files, Path workDirectory, String described) {}

    /** @param written as FOLDER/NAME */
    void run(String written) throws IOException {
        int slash = written.lastIndexOf('/');
        if (slash <= 0 || slash == written.length() - 1) {
            throw refusal("give --connection as FOLDER/NAME, such as sales/dwh or ./dwh, and not " + written);
        }
        String folder = written.substring(0, slash);
        Optional<Found> deployed = deployed(folder);
        Found found = deployed.isPresent() ? deployed.get() : onDisk(folder);
        Contract.Subject subject = subject(found, written.substring(slash + 1));
        listener.accept(new Findings.Finding(
                Findings.Level.OK, "connection", subject.connection() + " of " + found.described()));
        Sessions.ignoreHostSettings();
        RunnerSettings runner = RunnerSettings.ofProcess(connectors);
        Contract contract = new Contract(subject, runner, this::report);
        CountDownLatch done = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            contract.stop();
            if (!Uninterruptibles.awaitUninterruptibly(done, CLEAN_UP_SECONDS, TimeUnit.SECONDS)) {
                System.err.println("Scratch tables may be left; the login line above has their prefix");
            }
        }));
        try {
            contract.run();
        } finally {
            DurableFiles.deleteTree(runner.scratch());
            done.countDown();
        }
    }

    private void report(String clause, Contract.Outcome outcome) {
        Findings.Level level = switch (outcome.verdict()) {
            case HOLDS -> Findings.Level.OK;
            case LIMITED -> Findings.Level.WARNING;
            case BROKEN -> Findings.Level.FAULT;
        };
        listener.accept(new Findings.Finding(level, clause, outcome.text()));
    }

    private Optional<Found> deployed(String folder) throws IOException {
        Optional<Path> root = settings.find(Setting.STORAGE_DIR);
        if (root.isEmpty() || folder.contains("/") || folder.equals(".")) {
            return Optional.empty();
        }
        Storage storage = Storage.open(root.get(), settings.get(Setting.CLUSTER_ID));
        FolderState state = ConnectionChecks.deployed(storage).get(folder);
        if (state == null) {
            return Optional.empty();
        }
        return Optional.of(new Found(
                storage.folders().get(state.getDigest()).getFilesMap(),
                Path.of(state.getWorkDir()),
                "the deployed folder " + folder));
    }

    private Found onDisk(String folder) throws IOException {
        Path directory = Path.of(folder).toAbsolutePath().normalize();
        if (!Files.isDirectory(directory)) {
            throw refusal(folder + " is no directory"
                    + (settings.find(Setting.STORAGE_DIR).isPresent()
                            ? ", and no deployed folder"
                            : "; for a deployed folder, give a node's settings with --config"));
        }
        return new Found(YamlFiles.ofDirectory(directory), directory, "the directory " + directory);
    }

    private Contract.Subject subject(Found found, String name) {
        Map.Entry<String, String> file = found.files().entrySet().stream()
                .filter(entry -> Definitions.isConnections(entry.getKey()))
                .findFirst()
                .orElseThrow(() -> refusal(found.described() + " has no " + Definitions.CONNECTIONS_FILE));
        Definitions.Reading reading = Definitions.read("doctor", Map.ofEntries(file), connectors);
        if (reading.hasErrors()) {
            throw refusal(
                    reading.faults().stream().map(DefinitionFault::toString).collect(Collectors.joining("\n")));
        }
        Endpoint connection = reading.folder()
                .connection(name)
                .orElseThrow(() -> refusal("%s has no connection %s; it has %s"
                        .formatted(
                                found.described(),
                                name,
                                String.join(", ", reading.folder().connections().keySet()))));
        if (!connection.isDatabase()) {
            throw refusal("--connection tries a database, and " + name
                    + " is none. To try a file server, use pawl preview on a session that reads from it; a"
                    + " plain pawl doctor logs in at those of deployed folders");
        }
        return new Contract.Subject(file.getValue(), connection.name(), found.workDirectory());
    }

    private static Refusal refusal(String message) {
        return new Refusal(Reason.BAD_REQUEST, message);
    }
}
