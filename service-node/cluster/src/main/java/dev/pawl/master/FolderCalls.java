package dev.pawl.master;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.FileDiffs;
import dev.pawl.api.Refusal;
import dev.pawl.definition.Definitions;
import dev.pawl.engine.Engine;
import dev.pawl.storage.StorageException;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.DiffVersionsRequest;
import dev.pawl.v1.GetLineageRequest;
import dev.pawl.v1.GetVersionRequest;
import dev.pawl.v1.Lineage;
import dev.pawl.v1.ListVersionsRequest;
import dev.pawl.v1.ListVersionsResponse;
import dev.pawl.v1.Origin;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.v1.Version;
import dev.pawl.v1.VersionDiff;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The calls about what is deployed: versions, rollbacks and lineage. */
record FolderCalls(
        Loop loop, Engine engine, FolderCache folders, Deployer deployer, Map<List<FolderState>, LineageGraph> graphs) {
    private static final int LONGEST_NAME = 4096;
    private static final int GRAPHS_KEPT = 3;

    FolderCalls(Loop loop, Engine engine, FolderCache folders, Deployer deployer) {
        this(
                loop,
                engine,
                folders,
                deployer,
                CacheBuilder.newBuilder()
                        .maximumSize(GRAPHS_KEPT)
                        .softValues()
                        .<List<FolderState>, LineageGraph>build()
                        .asMap());
    }

    CompletableFuture<ListVersionsResponse> versions(Caller caller, ListVersionsRequest request) {
        Callers.check(caller, request.getFolder());
        return loop.ask(() -> ListVersionsResponse.newBuilder()
                .addAllVersions(engine.versions(request.getFolder()).stream()
                        .map(each -> view(each).build())
                        .toList())
                .build());
    }

    CompletableFuture<Version> version(Caller caller, GetVersionRequest request) {
        Callers.check(caller, request.getFolder());
        return loop.ask(() -> find(request.getFolder(), request.getVersion(), 0))
                .thenCompose(version -> loop.offLoop(
                        () -> view(version).putAllFiles(files(version)).build()));
    }

    CompletableFuture<VersionDiff> diff(Caller caller, DiffVersionsRequest request) {
        String folder = request.getFolder();
        Callers.check(caller, folder);
        return loop.ask(() -> List.of(find(folder, request.getBefore(), 1), find(folder, request.getAfter(), 0)))
                .thenCompose(sides -> loop.offLoop(() -> FileDiffs.between(
                        folder + "@" + sides.get(0).getVersion(),
                        files(sides.get(0)),
                        folder + "@" + sides.get(1).getVersion(),
                        files(sides.get(1)))));
    }

    /** Connections that were given with --connections are no part of a release, so the newest stay. */
    CompletableFuture<DeployResponse> rollBack(Caller caller, RollbackRequest request) {
        Callers.check(caller, request.getFolder());
        return loop.ask(() -> engine.rolledBack(request))
                .thenCompose(done -> done.isPresent()
                        ? CompletableFuture.completedFuture(DeployResponse.newBuilder()
                                .setDeployed(true)
                                .setFolder(request.getFolder())
                                .setVersion(done.get())
                                .build())
                        : loop.ask(() -> List.of(
                                        find(request.getFolder(), request.getVersion(), 1),
                                        find(request.getFolder(), 0, 0)))
                                .thenCompose(versions -> loop.offLoop(
                                                () -> deployment(request, versions.get(0), versions.get(1)))
                                        .thenCompose(deployment -> deployer.rollBack(
                                                caller,
                                                deployment,
                                                request,
                                                versions.get(0).getVersion()))));
    }

    CompletableFuture<Lineage> lineage(Caller caller, GetLineageRequest request) {
        if (request.getName().isBlank() || request.getName().length() > LONGEST_NAME) {
            throw new Refusal(Reason.BAD_REQUEST, "name a table, a file, a queue or a topic");
        }
        return loop.ask(engine::folders)
                .thenCompose(all -> loop.offLoop(() -> graphs.computeIfAbsent(
                                all.stream()
                                        .filter(each -> Callers.folders(caller).test(each.getName()))
                                        .toList(),
                                this::graphOf)
                        .of(request.getName())));
    }

    private LineageGraph graphOf(List<FolderState> versions) {
        LineageGraph graph = new LineageGraph();
        versions.forEach(each -> graph.add(each, folders.folder(each.getDigest())));
        return graph;
    }

    private DeployRequest deployment(RollbackRequest request, FolderState earlier, FolderState newest)
            throws IOException {
        Map<String, String> files = new HashMap<>(files(earlier));
        if (earlier.getConnectionsOrigin() == Origin.GIVEN) {
            files.keySet().removeIf(Definitions::isConnections);
            files.putAll(Maps.filterKeys(files(newest), Definitions::isConnections));
        }
        return DeployRequest.newBuilder()
                .setFolder(request.getFolder())
                .putAllFiles(files)
                .setWorkDir((earlier.getWorkDirOrigin() == Origin.GIVEN ? newest : earlier).getWorkDir())
                .setConnectionsOrigin(Origin.KEEP)
                .setWorkDirOrigin(Origin.KEEP)
                .setDryRun(request.getDryRun())
                .setConfirmRemoval(request.getConfirmRemoval())
                .build();
    }

    private Map<String, String> files(FolderState version) throws IOException {
        try {
            return folders.files(version.getDigest());
        } catch (StorageException lost) {
            throw new Refusal(
                    Reason.NOT_FOUND,
                    "the files of version " + version.getVersion() + " are gone: " + lost.getMessage());
        }
    }

    /** @param back which one is meant by version 0, counted from the newest */
    private FolderState find(String folder, int version, int back) {
        List<FolderState> all = engine.versions(folder);
        int newest = all.get(all.size() - 1).getVersion();
        int wanted = version == 0 ? newest - back : version;
        return all.stream()
                .filter(each -> each.getVersion() == wanted)
                .findFirst()
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        folder + " has no " + (version == 0 ? "earlier version" : "version " + version)
                                + "; pawl versions " + folder + " lists them"));
    }

    private static Version.Builder view(FolderState version) {
        Version.Builder view = Version.newBuilder()
                .setVersion(version.getVersion())
                .setDeployedBy(version.getDeployedBy())
                .setRollbackTo(version.getRollbackTo())
                .setWorkDir(version.getWorkDir())
                .setGivenConnections(version.getConnectionsOrigin() == Origin.GIVEN);
        return version.getDeployedMillis() == 0
                ? view
                : view.setDeployTime(Timestamps.fromMillis(version.getDeployedMillis()));
    }
}
