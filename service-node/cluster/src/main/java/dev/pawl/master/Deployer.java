package dev.pawl.master;

import com.google.common.collect.Maps;
import dev.pawl.api.Refusal;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.engine.Engine;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.Probe;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A deployment: validate, ask every node whether it sees the work directory, store the files, and only then record. */
record Deployer(Loop loop, Engine engine, Workers workers, FolderCache folders, MasterEnvironment environment) {
    private static final Pattern FOLDER_NAME = Pattern.compile("[^/\\p{Cntrl}]{1,240}");

    private static final Pattern OS_USER = Pattern.compile("(\\w[\\w.@-]{0,99})?");
    private static final int MOST_DIRECTORIES = 100;
    private static final int LONGEST_PATH = 4096;

    private record Checked(Deployment deployment, Map<String, String> files, Folder folder, DeployResponse response) {}

    CompletableFuture<DeployResponse> deploy(Caller caller, DeployRequest request) {
        if (!FOLDER_NAME.matcher(request.getFolder()).matches()) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "a folder's name has 1 to 240 characters and no slash; give one with --folder");
        }
        checkAbsolute("the work directory", request.getWorkDir());
        request.getDirectories().getPathsList().forEach(directory -> checkAbsolute("a --directory", directory));
        if (request.getDirectories().getPathsCount() > MOST_DIRECTORIES) {
            throw new Refusal(Reason.LIMIT_EXCEEDED, "a folder has at most " + MOST_DIRECTORIES + " directories");
        }
        if (!OS_USER.matcher(request.getOsUser()).matches()) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "an OS user's name has up to 100 letters, digits and the signs . _ @ -");
        }
        Callers.check(caller, request.getFolder());
        return attempt(caller, request, null);
    }

    CompletableFuture<DeployResponse> rollBack(
            Caller caller, DeployRequest earlier, RollbackRequest request, int version) {
        return attempt(caller, earlier, new Deployment.Rollback(request, version));
    }

    private static void checkAbsolute(String what, String path) {
        if (!path.startsWith("/") || path.indexOf(0) >= 0 || path.length() > LONGEST_PATH) {
            throw new Refusal(Reason.BAD_REQUEST, what + " must be an absolute path, not \"" + path + "\"");
        }
    }

    private CompletableFuture<DeployResponse> attempt(
            Caller caller, DeployRequest request, Deployment.@Nullable Rollback rollback) {
        return loop.ask(() -> new Deployment(caller, request, current(request), rollback))
                .thenCompose(deployment -> loop.offLoop(() -> validate(deployment)))
                .thenCompose(checked -> {
                    DeployResponse response = checked.response();
                    if (!isSound(response)) {
                        return CompletableFuture.completedFuture(response);
                    }
                    return checkNodes(response.getWorkDir(), response.getOsUser())
                            .thenCompose(seen ->
                                    request.getDryRun() ? loop.ask(() -> amongOthers(checked)) : store(checked));
                });
    }

    private FolderState current(DeployRequest request) {
        return engine.folder(request.getFolder()).orElse(FolderState.getDefaultInstance());
    }

    private Checked validate(Deployment deployment) throws IOException {
        deployment.checkRights();
        String name = deployment.request().getFolder();
        Map<String, String> files = deployment.files(folders);
        Definitions.Reading reading = Definitions.check(name, files, folders.connectors());
        DeployResponse.Builder response = DeployResponse.newBuilder()
                .setFolder(name)
                .addAllWorkflows(new TreeSet<>(reading.folder().workflows().keySet()))
                .setWorkDir(deployment.workDir())
                .setOsUser(deployment.osUser())
                .addAllDirectories(deployment.directories())
                .addAllVariables(deployment.state("", reading.folder()).getApprovedVariablesList())
                .setKeptConnections(deployment.keepsConnections())
                .setKeptWorkDir(deployment.keepsWorkDir());
        List<DefinitionFault> faults = new ArrayList<>(reading.faults());
        // What was misread would give false changes, and may hold a password.
        if (!reading.hasErrors()) {
            faults.addAll(deployment.unapproved(reading.folder()));
            faults.addAll(environment.checkFolder(name, files));
            if (!deployment.isFirst()) {
                Folder old = folders.folder(deployment.before().getDigest());
                response.addAllChanges(deployment.changes(old, reading.folder()));
                faults.addAll(deployment.unmeant(response.getChangesList()));
            }
        }
        return new Checked(deployment, files, reading.folder(), with(response, faults));
    }

    /** Call this on the loop, so that no other deployment comes between it and the record. */
    private DeployResponse amongOthers(Checked checked) {
        Deployment deployment = checked.deployment();
        return with(
                checked.response().toBuilder(),
                engine.faultsAmongOthers(
                        deployment.caller(),
                        deployment.state("", checked.folder()),
                        checked.folder(),
                        deployment.request().getConfirmRemoval()));
    }

    private static DeployResponse with(DeployResponse.Builder response, List<DefinitionFault> faults) {
        faults.forEach(fault -> response.addFaultsBuilder()
                .setFile(fault.file())
                .setLine(fault.line())
                .setMessage(fault.message())
                .setWarning(fault.warning()));
        return response.build();
    }

    private static boolean isSound(DeployResponse response) {
        return response.getFaultsList().stream().allMatch(dev.pawl.v1.Fault::getWarning);
    }

    private CompletableFuture<?> checkNodes(String directory, String osUser) {
        return loop.ask(
                        () -> Probe.newBuilder()
                                .setDirectory(directory)
                                .setOsUser(osUser)
                                .build(),
                        workers::probe)
                .thenCompose(answers -> loop.failOnClose(
                                CompletableFuture.allOf(answers.values().toArray(CompletableFuture[]::new)))
                        .thenRun(() ->
                                judge(Maps.transformValues(answers, CompletableFuture::join), directory, osUser)));
    }

    private static void judge(Map<String, Probe> answers, String directory, String osUser) {
        answers.forEach((node, answer) -> {
            if (!answer.getObstacle().isEmpty()) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "the folder's work cannot be done as " + osUser + " on " + node + ": " + answer.getObstacle());
            }
        });
        Set<String> blind =
                Maps.filterValues(answers, answer -> !answer.getVisible()).keySet();
        if (!blind.isEmpty()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the work directory " + directory + " cannot be seen from " + String.join(", ", blind)
                            + (osUser.isEmpty()
                                    ? "; put it on shared storage"
                                    : " by " + osUser + "; let that user enter it")
                            + ", or name another with --work-dir");
        }
    }

    /** Begins again if another deployment came between, since that may have given what this one has to keep. */
    private CompletableFuture<DeployResponse> store(Checked checked) {
        return loop.offLoop(() -> environment.storeFolder(checked.files()))
                .thenCompose(digest -> loop.ask(() -> record(checked, digest)))
                .thenCompose(recorded -> recorded.map(CompletableFuture::completedFuture)
                        .orElseGet(() -> attempt(
                                checked.deployment().caller(),
                                checked.deployment().request(),
                                checked.deployment().rollback())));
    }

    private Optional<DeployResponse> record(Checked checked, String digest) {
        Deployment deployment = checked.deployment();
        if (!current(deployment.request()).equals(deployment.before())) {
            return Optional.empty();
        }
        DeployResponse response = amongOthers(checked);
        if (!isSound(response)) {
            return Optional.of(response);
        }
        engine.checkRoomForFolder(FolderCache.bytesOf(checked.folder()));
        folders.put(digest, checked.folder());
        int version = engine.deploy(
                deployment.caller(), deployment.request().getRequestId(), deployment.state(digest, checked.folder()));
        Optional.ofNullable(deployment.rollback())
                .ifPresent(rollback -> engine.noteRollback(rollback.request(), version));
        folders.keep(engine.digests());
        return Optional.of(
                response.toBuilder().setDeployed(true).setVersion(version).build());
    }
}
