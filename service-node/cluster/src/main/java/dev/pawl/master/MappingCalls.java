package dev.pawl.master;

import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.api.WorkflowNames;
import dev.pawl.definition.MappingParts;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.engine.Engine;
import dev.pawl.engine.Views;
import dev.pawl.ids.RunId;
import dev.pawl.v1.GetMappingRequest;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoveryRecord;
import dev.pawl.v1.Run;
import dev.pawl.v1.SessionGraph;
import dev.pawl.v1.Task;
import dev.pawl.v1.Timing;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Shows a session's mapping: a workflow's as it is deployed, or a run's as it ran. */
record MappingCalls(Loop loop, Engine engine, Views views, RunCalls runs, FolderCache folders) {
    CompletableFuture<SessionGraph> get(Caller caller, GetMappingRequest request) {
        if (request.getRunId() == 0) {
            Callers.check(caller, request.getWorkflow());
            return loop.ask(() -> views.workflows().versionOf(request.getWorkflow()))
                    .thenCompose(version -> loop.offLoop(() -> graph(
                            version,
                            request.getWorkflow(),
                            Task.newBuilder().setPath(request.getTask()).build())));
        }
        return runs.get(
                        caller,
                        GetRunRequest.newBuilder()
                                .setRunId(request.getRunId())
                                .setTask(request.getTask())
                                .build())
                .thenCompose(run -> {
                    Task task = request.getTask().isEmpty() ? Task.getDefaultInstance() : run.getTasks(0);
                    return loop.ask(() -> versionOf(run, task))
                            .thenCompose(version -> loop.offLoop(() -> graph(version, run.getWorkflow(), task)));
                });
    }

    /** A task that a recovery has kept ran under the version before that. */
    private FolderState versionOf(Run run, Task task) {
        int number = run.getRecoveryRecordsList().stream()
                .filter(recovery -> task.hasEndTime() && Timestamps.compare(recovery.getTime(), task.getEndTime()) >= 0)
                .map(RecoveryRecord::getEarlierVersion)
                .findFirst()
                .orElse(run.getFolderVersion());
        return Stream.concat(
                        views.versionOf(new RunId(run.getId())).stream(),
                        engine.versions(WorkflowNames.folderOf(run.getWorkflow())).stream())
                .filter(version -> version.getVersion() == number)
                .findFirst()
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        "run " + run.getId() + " had version " + number + " of its folder, which is no longer kept"));
    }

    private SessionGraph graph(FolderState version, String workflow, Task task) {
        String path = task.getWrittenPath().isEmpty() ? task.getPath() : task.getWrittenPath();
        Session session = folders.folder(version.getDigest())
                .workflow(workflow.substring(workflow.indexOf('/') + 1))
                .flatMap(found -> found.task(path))
                .flatMap(TaskDefinition::session)
                .orElseThrow(() -> new Refusal(Reason.NOT_FOUND, workflow + " has no session " + path));
        SessionGraph.Builder graph = SessionGraph.newBuilder().setFolderVersion(version.getVersion());
        for (MappingParts.Part part : MappingParts.of(session)) {
            SessionGraph.Part.Builder view = graph.addPartsBuilder()
                    .setId(part.id())
                    .setKind(part.kind())
                    .setName(part.name())
                    .setDetail(part.detail())
                    .setData(part.data())
                    .addAllReads(part.reads());
            part.texts()
                    .forEach(text -> view.addTextsBuilder()
                            .setKey(text.getKey())
                            .setSql(text.getValue().text()));
            addFigures(part, task, view);
        }
        return graph.build();
    }

    /** Rows of sources and targets are those that the task counts, which hold over all its attempts. */
    private static void addFigures(MappingParts.Part part, Task task, SessionGraph.Part.Builder view) {
        switch (part.kind()) {
            case "source" ->
                task.getSourcesList().stream()
                        .filter(source -> source.getName().equalsIgnoreCase(part.name()))
                        .forEach(source -> view.setRowsPassed(Stream.of(
                                                timing(task, "step", MappingParts.keptName(part.name())),
                                                timing(task, "source", part.name()))
                                        .filter(Timing.Builder::hasRows)
                                        .map(Timing.Builder::getRows)
                                        .findFirst()
                                        .orElse(source.getRowsRead() - source.getRowsRejected()))
                                .setRowsRejected(source.getRowsRejected())
                                .setTiming(timing(task, "source", part.name()).setRows(source.getRowsRead())));
            case "target" ->
                task.getTargetsList().stream()
                        .skip(part.position())
                        .limit(1)
                        .filter(target -> !part.data().isEmpty())
                        .forEach(target -> view.setName(target.getName())
                                .setRowsRejected(target.getRowsRejected())
                                .setTiming(
                                        timing(task, "target", target.getName()).setRows(target.getRowsCommitted())));
            default -> {
                Timing.Builder timing =
                        timing(task, "step", part.kind().matches("step|query") ? part.name() : part.id());
                if (!timing.getKind().isEmpty()) {
                    view.setTiming(timing);
                }
            }
        }
    }

    private static Timing.Builder timing(Task task, String kind, String name) {
        return task.getTimingsList().stream()
                .filter(each -> each.getKind().equals(kind) && each.getName().equals(name))
                .findFirst()
                .orElse(Timing.getDefaultInstance())
                .toBuilder();
    }
}
