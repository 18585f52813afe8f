package dev.pawl.master;

import dev.pawl.api.WorkflowNames;
import dev.pawl.engine.Backfills;
import dev.pawl.engine.Views;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.GetBackfillRequest;
import dev.pawl.v1.ListBackfillsRequest;
import dev.pawl.v1.ListBackfillsResponse;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.SteerBackfillRequest;
import dev.pawl.wire.Caller;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** The calls about backfills. */
record BackfillCalls(Loop loop, Backfills backfills, Views views, Waiters waiters, ParameterFiles files) {
    private static final int MOST_LISTED = 1000;

    CompletableFuture<Backfill> start(Caller caller, StartBackfillRequest request) {
        Callers.check(caller, request.getWorkflow());
        return loop.ask(() -> backfills.parameterFileFor(caller, request))
                .thenCompose(path -> files.read(path, request.getParameterFile()))
                .thenCompose(file ->
                        loop.ask(() -> backfills.start(caller, request, file), id -> backfills.view(id, views)));
    }

    CompletableFuture<Backfill> stop(Caller caller, SteerBackfillRequest request) {
        return change(caller, request.getId(), () -> backfills.stop(request));
    }

    CompletableFuture<Backfill> goOn(Caller caller, SteerBackfillRequest request) {
        return change(caller, request.getId(), () -> backfills.goOn(caller, request));
    }

    CompletableFuture<Backfill> get(Caller caller, GetBackfillRequest request) {
        long millis = Math.min(Integer.toUnsignedLong(request.getWaitMillis()), RunCalls.LONGEST_WAIT.toMillis());
        return change(caller, request.getId(), () -> {})
                .thenCompose(now -> millis == 0
                        ? CompletableFuture.completedFuture(now)
                        : waiters.await(
                                Waiters.ANY,
                                Duration.ofMillis(millis),
                                () -> backfills.hasEnded(request.getId()),
                                () -> backfills.view(request.getId(), views)));
    }

    CompletableFuture<ListBackfillsResponse> list(Caller caller, ListBackfillsRequest request) {
        Predicate<String> wanted = workflow -> Callers.folders(caller).test(WorkflowNames.folderOf(workflow))
                && (request.getWorkflow().isEmpty() || request.getWorkflow().equals(workflow));
        return loop.ask(() -> ListBackfillsResponse.newBuilder()
                .addAllBackfills(backfills.ids().stream()
                        .filter(id -> wanted.test(backfills.workflowOf(id)))
                        .limit(MOST_LISTED)
                        .map(id -> backfills.view(id, views))
                        .toList())
                .build());
    }

    private CompletableFuture<Backfill> change(Caller caller, long id, Runnable decision) {
        return loop.ask(
                () -> {
                    Callers.check(caller, backfills.workflowOf(id));
                    decision.run();
                    return id;
                },
                same -> backfills.view(id, views));
    }
}
