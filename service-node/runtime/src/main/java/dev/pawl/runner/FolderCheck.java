package dev.pawl.runner;

import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.mapping.SqlCheck;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.v1.DeployResponse;
import dev.pawl.wire.FolderFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/** {@link SqlCheck} for a node, which must not load DuckDB: it runs in a child JVM, from files in to faults out. */
public final class FolderCheck implements BiFunction<String, Map<String, String>, List<DefinitionFault>> {
    private static final Duration LIMIT = Duration.ofMinutes(1);

    private final List<String> command;
    private final Connectors connectors;

    /** @param runner the command of a runner, whose options and class path the child takes */
    public FolderCheck(List<String> runner, Connectors connectors) {
        this.connectors = connectors;
        command = new ArrayList<>(runner.subList(0, runner.indexOf(Runner.class.getName())));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", FolderCheck.class.getName()));
    }

    public static void main(String[] arguments) throws IOException {
        Sessions.quietLibraries();
        NativeLibraries.useUnpacked();
        Folder folder = Definitions.read(
                        "",
                        FolderFiles.parseFrom(System.in).getFilesMap(),
                        RunnerSettings.ofProcess().connectors())
                .folder();
        DeployResponse.Builder answer = DeployResponse.newBuilder();
        for (DefinitionFault fault : SqlCheck.faults(folder)) {
            answer.addFaultsBuilder()
                    .setFile(fault.file())
                    .setLine(fault.line())
                    .setMessage(fault.message());
        }
        answer.build().writeTo(System.out);
        System.out.flush();
    }

    /** If the check itself fails, that is a warning: each session still parses its SQL before it reads anything. */
    @Override
    public List<DefinitionFault> apply(String name, Map<String, String> files) {
        Folder folder = Definitions.read(name, files, connectors).folder();
        try {
            return SqlCheck.needsEngine(folder) ? inChild(files) : SqlCheck.faults(folder);
        } catch (IOException e) {
            return List.of(new DefinitionFault(name, 0, "the SQL could not be checked: " + e.getMessage(), true));
        }
    }

    private List<DefinitionFault> inChild(Map<String, String> files) throws IOException {
        Process child = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        CompletableFuture.delayedExecutor(LIMIT.toSeconds(), TimeUnit.SECONDS).execute(child::destroyForcibly);
        try (InputStream answer = child.getInputStream()) {
            try (OutputStream question = child.getOutputStream()) {
                FolderFiles.newBuilder().putAllFiles(files).build().writeTo(question);
            }
            DeployResponse found = DeployResponse.parseFrom(answer);
            if (child.onExit().join().exitValue() != 0) {
                throw new IOException("its process ended with code " + child.exitValue() + "; see the node's log");
            }
            return found.getFaultsList().stream()
                    .map(fault -> new DefinitionFault(fault.getFile(), fault.getLine(), fault.getMessage(), false))
                    .toList();
        }
    }
}
