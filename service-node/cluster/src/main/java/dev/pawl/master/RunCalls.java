package dev.pawl.master;

import static dev.pawl.v1.Status.SUSPENDED;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import dev.pawl.access.UserPath;
import dev.pawl.api.Refusal;
import dev.pawl.engine.Engine;
import dev.pawl.engine.NamedFile;
import dev.pawl.engine.Reruns;
import dev.pawl.engine.StatusGroups;
import dev.pawl.engine.Views;
import dev.pawl.ids.RunId;
import dev.pawl.storage.RunSelection;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListRunsResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartPlan;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.wire.Caller;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The calls about runs. A run is in memory or in the history, and moves only that way, so memory is asked first. */
record RunCalls(
        Loop loop, Engine engine, Views views, Waiters waiters, ParameterFiles files, MasterEnvironment environment) {
    static final Duration LONGEST_WAIT = Duration.ofSeconds(30);
    private static final Duration CLEAN_UP_WAIT = Duration.ofSeconds(5);

    /**
     * A start that has happened, or the parameter file that it needs first.
     *
     * @param repeated it will only be answered with its earlier run
     */
    private record Start(
            Optional<RunId> runId, Optional<UserPath> parameterFile, boolean repeated, Consumer<Run> check) {}

    CompletableFuture<Run> start(Caller caller, StartRunRequest request) {
        return withEarlier(caller, request, (whole, earlier) -> start(caller, whole, earlier));
    }

    CompletableFuture<StartPlan> plan(Caller caller, StartRunRequest request) {
        return withEarlier(
                caller,
                request,
                (whole, earlier) -> loop.ask(() -> engine.parameterFileFor(caller, whole, earlier))
                        .thenCompose(path -> files.read(path, whole.getParameterFile()))
                        .thenCompose(file -> loop.ask(() -> engine.planStart(caller, whole, file, earlier))));
    }

    /** Completes a rerun's request from the run that it repeats. */
    private <T> CompletableFuture<T> withEarlier(
            Caller caller,
            StartRunRequest request,
            BiFunction<StartRunRequest, Optional<Run>, CompletableFuture<T>> call) {
        if (request.getRerunOf() == 0) {
            Callers.check(caller, request.getWorkflow());
            return call.apply(request, Optional.empty());
        }
        return get(
                        caller,
                        GetRunRequest.newBuilder()
                                .setRunId(request.getRerunOf())
                                .build())
                .thenCompose(earlier -> call.apply(Reruns.request(request, earlier), Optional.of(earlier)));
    }

    private CompletableFuture<Run> start(Caller caller, StartRunRequest request, Optional<Run> earlier) {
        Supplier<Start> inOneTurn = () -> {
            Optional<UserPath> file = engine.parameterFileFor(caller, request, earlier);
            boolean repeated = file.isPresent() && engine.isRepeated(request);
            Consumer<Run> check = engine.checkOfOldId(request);
            return new Start(
                    file.isPresent()
                            ? Optional.empty()
                            : Optional.of(engine.start(caller, request, Optional.empty(), earlier)),
                    file,
                    repeated,
                    check);
        };
        return loop.ask(
                        inOneTurn,
                        start -> answer(caller, request, start, earlier).thenApply(run -> {
                            start.check().accept(run);
                            return run;
                        }))
                .thenCompose(Function.identity());
    }

    private CompletableFuture<Run> answer(Caller caller, StartRunRequest request, Start start, Optional<Run> earlier) {
        if (start.runId().isPresent()) {
            return view(caller, start.runId().get(), "");
        }
        return files.read(start.parameterFile(), request.getParameterFile())
                .exceptionallyCompose(error -> start.repeated()
                                && Throwables.getRootCause(error) instanceof Refusal refusal
                                && refusal.reason() == Reason.PARAMETER_FILE_MISSING
                        ? CompletableFuture.completedFuture(Optional.empty())
                        : CompletableFuture.failedFuture(error))
                .thenCompose(file -> decide(caller, () -> engine.start(caller, request, file, earlier)));
    }

    CompletableFuture<Run> reset(Caller caller, ResetSourceRequest request) {
        Callers.check(caller, request.getWorkflow());
        return decide(caller, () -> engine.reset(caller, request));
    }

    CompletableFuture<Run> recover(Caller caller, RecoverRunRequest request) {
        return parameterFile(caller, request)
                .thenCompose(file ->
                        change(caller, new RunId(request.getRunId()), () -> engine.recover(caller, request, file)));
    }

    CompletableFuture<RecoveryPlan> plan(Caller caller, RecoverRunRequest request) {
        return parameterFile(caller, request)
                .thenCompose(file -> loop.ask(() -> engine.planRecovery(caller, request, file)));
    }

    CompletableFuture<Run> end(Caller caller, EndRunRequest request, Status ending) {
        return permitted(caller, new RunId(request.getRunId()))
                .thenCompose(run ->
                        change(caller, new RunId(request.getRunId()), () -> engine.end(caller, request, ending)));
    }

    /** Answers when the run's spools and checkpoints are gone, unless that takes long. */
    CompletableFuture<Run> discard(Caller caller, EndRunRequest request) {
        RunId id = new RunId(request.getRunId());
        return permitted(caller, id)
                .thenCompose(run -> change(caller, id, () -> engine.discard(request)))
                .thenCompose(
                        run -> waiters.await(id, CLEAN_UP_WAIT, () -> !views.hasChores(id), () -> view(caller, id, "")))
                .thenCompose(Function.identity());
    }

    CompletableFuture<Run> get(Caller caller, GetRunRequest request) {
        return loop.ask(() -> request, same -> view(caller, new RunId(request.getRunId()), request.getTask()))
                .thenCompose(Function.identity())
                .thenApply(run -> request.getBrief() ? RunFigures.brief(run) : run);
    }

    CompletableFuture<Run> await(Caller caller, WaitRunRequest request) {
        RunId id = new RunId(request.getRunId());
        long millis = Integer.toUnsignedLong(request.getTimeoutMillis());
        Duration timeout = millis == 0 || millis > LONGEST_WAIT.toMillis() ? LONGEST_WAIT : Duration.ofMillis(millis);
        BooleanSupplier isOver = () -> {
            views.folderOf(id).ifPresent(folder -> Callers.check(caller, folder));
            return views.hasEnded(request);
        };
        return waiters.await(id, timeout, isOver, () -> view(caller, id, request.getTask()))
                .thenCompose(Function.identity());
    }

    CompletableFuture<ListRunsResponse> list(Caller caller, ListRunsRequest request) {
        Stream.of(request.getFromDate(), request.getToDate())
                .filter(day -> !day.isEmpty())
                .forEach(Views::checkDay);
        RunSelection selection = new RunSelection(request, Callers.folders(caller));
        return loop.ask(() -> selection.of(views.runsBefore(selection.before())))
                .thenCompose(inMemory -> loop.offLoop(() -> {
                    Map<RunId, Run> runs = new TreeMap<>(Comparator.reverseOrder());
                    if (!request.getRecoverable() && mayBeArchived(request)) {
                        environment.listArchived(selection).forEach(run -> runs.put(new RunId(run.getId()), run));
                    }
                    inMemory.forEach(run -> runs.put(new RunId(run.getId()), run));
                    return ListRunsResponse.newBuilder()
                            .addAllRuns(Lists.transform(selection.of(runs.values().stream()), this::complete))
                            .build();
                }));
    }

    private Run complete(Run run) {
        return new RunFigures(environment.wallMillis()).complete(run);
    }

    private static boolean mayBeArchived(ListRunsRequest request) {
        return request.getStatusesCount() == 0
                || request.getStatusesList().stream()
                        .anyMatch(status -> !StatusGroups.isActive(status) && status != SUSPENDED);
    }

    private CompletableFuture<Optional<NamedFile>> parameterFile(Caller caller, RecoverRunRequest request) {
        return permitted(caller, new RunId(request.getRunId()))
                .thenCompose(run -> loop.ask(() -> engine.parameterFileFor(caller, request)))
                .thenCompose(path -> files.read(path, request.getParameterFile()));
    }

    /** Fails unless the run exists, in a folder of the caller's. */
    private CompletableFuture<?> permitted(Caller caller, RunId id) {
        return loop.ask(() -> views.folderOf(id))
                .thenCompose(folder -> folder.isPresent()
                        ? CompletableFuture.completedFuture(folder.get())
                        : archived(caller, id, "").thenApply(Run::getWorkflow))
                .thenAccept(name -> Callers.check(caller, name));
    }

    private CompletableFuture<Run> change(Caller caller, RunId id, Runnable decision) {
        return decide(caller, () -> {
            decision.run();
            return id;
        });
    }

    private CompletableFuture<Run> decide(Caller caller, Supplier<RunId> decision) {
        return loop.ask(decision, id -> view(caller, id, "")).thenCompose(Function.identity());
    }

    /** Call this on the loop. */
    private CompletableFuture<Run> view(Caller caller, RunId id, String task) {
        views.folderOf(id).ifPresent(folder -> Callers.check(caller, folder));
        return views.run(id, task)
                .map(CompletableFuture::completedFuture)
                .orElseGet(() -> archived(caller, id, task))
                .thenApply(this::complete);
    }

    private CompletableFuture<Run> archived(Caller caller, RunId id, String task) {
        return loop.offLoop(() -> {
            Run run = environment
                    .findArchived(id)
                    .orElseThrow(
                            () -> new Refusal(Reason.NOT_FOUND, "there is no run " + id + "; pawl runs lists them"));
            Callers.check(caller, run.getWorkflow());
            return task.isEmpty() ? run : narrow(run, task);
        });
    }

    private static Run narrow(Run run, String task) {
        List<dev.pawl.v1.Task> within = run.getTasksList().stream()
                .filter(each -> (each.getPath() + ".").regionMatches(true, 0, task + ".", 0, task.length() + 1))
                .toList();
        if (within.isEmpty()) {
            throw new Refusal(Reason.NOT_FOUND, "run " + run.getId() + " has no task " + task);
        }
        return run.toBuilder().clearTasks().addAllTasks(within).build();
    }
}
