package dev.pawl.master;

import dev.pawl.client.Refusal;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Fault;
import dev.pawl.definition.Folder;
import dev.pawl.engine.Engine;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A deployment: validate, ask every node whether it sees the work directory, store the files, and only then record. */
record Deployer(Loop loop, Engine engine, Workers workers, FolderCache folders, Outside outside) {
    private static final Pattern FOLDER_NAME = Pattern.compile("[^/\\p{Cntrl}]{1,240}");

    private record Checked(Deployment deployment, Map<String, String> files, Folder folder, DeployResponse response) {}

    CompletableFuture<DeployResponse> deploy(Caller caller, DeployRequest request) {
        if (!FOLDER_NAME.matcher(request.getFolder()).matches()) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "a folder's name has 1 to 240 characters and no slash; give one with --folder");
        }
        if (!request.getWorkDir().startsWith("/")) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the work directory must be an absolute path, not \"" + request.getWorkDir() + "\"");
        }
        Callers.check(caller, request.getFolder());
        return deploy(request);
    }

    private CompletableFuture<DeployResponse> deploy(DeployRequest request) {
        return loop.ask(() -> new Deployment(request, current(request)))
                .thenCompose(deployment -> loop.offLoop(() -> validate(deployment)))
                .thenCompose(checked -> {
                    DeployResponse response = checked.response();
                    if (!response.getFaultsList().stream().allMatch(dev.pawl.v1.Fault::getWarning)) {
                        return CompletableFuture.completedFuture(response);
                    }
                    return checkWorkDirectory(response.getWorkDir())
                            .thenCompose(seen ->
                                    request.getDryRun() ? CompletableFuture.completedFuture(response) : store(checked));
                });
    }

    private FolderState current(DeployRequest request) {
        return engine.folder(request.getFolder()).orElse(FolderState.getDefaultInstance());
    }

    private Checked validate(Deployment deployment) throws IOException {
        String name = deployment.request().getFolder();
        Map<String, String> files = deployment.files(folders);
        Definitions.Reading reading = Definitions.check(name, files);
        DeployResponse.Builder response = DeployResponse.newBuilder()
                .setFolder(name)
                .addAllWorkflows(new TreeSet<>(reading.folder().workflows().keySet()))
                .setWorkDir(deployment.workDir())
                .setKeptConnections(deployment.keepsConnections())
                .setKeptWorkDir(deployment.keepsWorkDir());
        List<Fault> faults = new ArrayList<>(reading.faults());
        // What was misread would give false changes, and may hold a password.
        if (!reading.hasErrors()) {
            faults.addAll(outside.checkFolder(name, files));
            if (!deployment.isFirst()) {
                Folder old = folders.folder(deployment.before().getDigest());
                response.addAllChanges(deployment.changes(old, reading.folder()));
                faults.addAll(deployment.unmeant(response.getChangesList()));
            }
        }
        faults.forEach(fault -> response.addFaultsBuilder()
                .setFile(fault.file())
                .setLine(fault.line())
                .setMessage(fault.message())
                .setWarning(fault.warning()));
        return new Checked(deployment, files, reading.folder(), response.build());
    }

    private CompletableFuture<?> checkWorkDirectory(String directory) {
        return loop.ask(() -> directory, workers::probe)
                .thenCompose(answers -> loop.failOnClose(
                                CompletableFuture.allOf(answers.values().toArray(CompletableFuture[]::new)))
                        .thenRun(() -> {
                            List<String> blind = answers.entrySet().stream()
                                    .filter(each -> !each.getValue().join())
                                    .map(Map.Entry::getKey)
                                    .toList();
                            if (!blind.isEmpty()) {
                                throw new Refusal(
                                        Reason.BAD_REQUEST,
                                        "the work directory " + directory + " cannot be seen from "
                                                + String.join(", ", blind)
                                                + "; put it on shared storage, or name another with --work-dir");
                            }
                        }));
    }

    /** Begins again if another deployment came between, since that may have given what this one has to keep. */
    private CompletableFuture<DeployResponse> store(Checked checked) {
        return loop.offLoop(() -> outside.storeFolder(checked.files()))
                .thenCompose(digest -> loop.ask(() -> record(checked, digest)))
                .thenCompose(recorded -> recorded.map(CompletableFuture::completedFuture)
                        .orElseGet(() -> deploy(checked.deployment().request())));
    }

    private Optional<DeployResponse> record(Checked checked, String digest) {
        Deployment deployment = checked.deployment();
        if (!current(deployment.request()).equals(deployment.before())) {
            return Optional.empty();
        }
        folders.put(digest, checked.folder());
        int version = engine.deploy(deployment.request().getRequestId(), deployment.state(digest));
        folders.keep(engine.digests());
        return Optional.of(checked.response().toBuilder()
                .setDeployed(true)
                .setVersion(version)
                .build());
    }
}
