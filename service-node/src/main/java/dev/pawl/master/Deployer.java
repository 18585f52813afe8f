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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A deployment: validate, ask every node whether it sees the work directory, store the files, and only then record. */
record Deployer(Loop loop, Engine engine, Workers workers, FolderCache folders, Outside outside) {
    private static final Pattern FOLDER_NAME = Pattern.compile("[^/\\p{Cntrl}]{1,240}");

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
        DeployResponse.Builder response = DeployResponse.newBuilder().setFolder(request.getFolder());
        return loop.offLoop(() -> validate(request, response)).thenCompose(folder -> {
            if (!response.getFaultsList().stream().allMatch(dev.pawl.v1.Fault::getWarning)) {
                return CompletableFuture.completedFuture(response.build());
            }
            return checkWorkDirectory(request.getWorkDir())
                    .thenCompose(seen -> request.getDryRun()
                            ? CompletableFuture.completedFuture(response.build())
                            : store(request, folder)
                                    .thenApply(version -> response.setDeployed(true)
                                            .setVersion(version)
                                            .build()));
        });
    }

    private Folder validate(DeployRequest request, DeployResponse.Builder response) {
        Definitions.Reading reading = Definitions.check(request.getFolder(), request.getFilesMap());
        List<Fault> faults = new ArrayList<>(reading.faults());
        if (!reading.hasErrors()) {
            faults.addAll(outside.checkFolder(request.getFolder(), request.getFilesMap()));
        }
        faults.forEach(fault -> response.addFaultsBuilder()
                .setFile(fault.file())
                .setLine(fault.line())
                .setMessage(fault.message())
                .setWarning(fault.warning()));
        response.addAllWorkflows(new TreeSet<>(reading.folder().workflows().keySet()));
        return reading.folder();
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

    private CompletableFuture<Integer> store(DeployRequest request, Folder folder) {
        return loop.offLoop(() -> outside.storeFolder(request.getFilesMap()))
                .thenCompose(digest -> loop.ask(() -> {
                    folders.put(digest, folder);
                    int version = engine.deploy(
                            request.getRequestId(),
                            dev.pawl.wire.FolderState.newBuilder()
                                    .setName(request.getFolder())
                                    .setDigest(digest)
                                    .setWorkDir(request.getWorkDir())
                                    .build());
                    folders.keep(engine.digests());
                    return version;
                }));
    }
}
