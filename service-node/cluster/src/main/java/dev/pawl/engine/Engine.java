package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUSPENDED;

import com.google.protobuf.Message;
import com.google.protobuf.StringValue;
import dev.pawl.access.UserPath;
import dev.pawl.api.Refusal;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Durations;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Notification;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.engine.PendingActions.Alarm;
import dev.pawl.ids.RunId;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.StartPlan;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.RunState;
import dev.pawl.wire.Wait;
import dev.pawl.wire.WorkflowState;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The state, and every decision about it. One thread uses it: it sets the time, gives inputs, and takes the records
 * that they led to. Nothing that it decided may be told to anyone before those records are durable.
 *
 * <p>A {@link Refusal} is thrown before the input has written anything.
 */
public final class Engine {
    /** The files that one wait deletes are listed in the journal. */
    public static final int MOST_FILES_TO_DELETE = 10_000;

    private final DecisionLog decisions;
    private final Grid grid;
    private long replayed;

    /** @param journal gives each of its records to the consumer */
    public Engine(Consumer<Consumer<Entry>> journal, Catalog catalog, Shelf shelf, EngineSettings settings) {
        decisions = new DecisionLog(catalog, shelf, settings);
        grid = new Grid(decisions);
        journal.accept(entry -> {
            replayed++;
            decisions.shelving().replay(entry);
        });
        // Workers say what they lack when they join.
        decisions.state().obligations().takeUnsent();
    }

    /** Whether no master has come before this one. */
    public boolean isFirst() {
        return replayed == 0;
    }

    public Shelving shelving() {
        return decisions.shelving();
    }

    public Pools pools() {
        return new Pools(decisions);
    }

    public Backfills backfills() {
        return new Backfills(decisions);
    }

    /** The newest version of each folder. */
    public List<FolderState> folders() {
        return List.copyOf(decisions.state().folders());
    }

    /** Oldest first, with the newest. */
    public List<FolderState> versions(String folder) {
        FolderState newest = folder(folder)
                .orElseThrow(() ->
                        new Refusal(Reason.NOT_FOUND, "there is no folder " + folder + "; pawl workflows lists them"));
        return Stream.concat(decisions.state().estate().versions(folder).values().stream(), Stream.of(newest))
                .toList();
    }

    /** The version that this rollback has made, if it has been carried out. */
    public Optional<Integer> rolledBack(RollbackRequest request) {
        return decisions.outcomeOf("rollback", request.getRequestId(), request).map(Long::intValue);
    }

    public void noteRollback(RollbackRequest request, int version) {
        decisions.remember(
                "rollback",
                request.getRequestId(),
                version,
                DecisionLog.GENERATED_ID_LIFE,
                List.of(RequestIds.whole(request)));
    }

    /** What is wrong with a version among the other folders, pools and schedules. */
    public List<DefinitionFault> faultsAmongOthers(
            Caller caller, FolderState next, Folder folder, boolean removalConfirmed) {
        return new DeploymentChecks(decisions, caller, next, folder).faults(removalConfirmed);
    }

    public Nodes nodes() {
        return new Nodes(decisions);
    }

    /** Whether ended runs should leave memory at once. */
    public boolean hasBacklog() {
        return decisions.memory().hasBacklog();
    }

    /** @throws Refusal unless there is memory for a folder of this size */
    public void checkRoomForFolder(long bytes) {
        decisions.memory().checkRoomFor("this folder", bytes);
    }

    public Grid grid() {
        return grid;
    }

    /** @param live what the master knows beyond the records */
    public Views views(Views.Live live) {
        return new Views(decisions, live);
    }

    public void setTime(long millis) {
        decisions.setNow(millis);
    }

    /** The records since the last call. */
    public List<Entry> takeRecords() {
        return decisions.takeRecords();
    }

    public List<Transition> takeTransitions() {
        return decisions.takeTransitions();
    }

    /** Grows with each record. */
    public long writes() {
        return decisions.writes();
    }

    public List<Entry> snapshot() {
        return decisions.state().snapshot();
    }

    /** The versions of folders that are deployed, or that open runs refer to. */
    public Set<String> digests() {
        Set<String> digests = new TreeSet<>();
        decisions.state().folders().forEach(folder -> digests.add(folder.getDigest()));
        for (LiveRun run : decisions.state().runs().values()) {
            if (run.isOpen()) {
                digests.add(run.state().getFolder().getDigest());
                run.tasks().forEach(task -> digests.add(task.getFolderDigest()));
            }
        }
        digests.remove("");
        return digests;
    }

    public void takeOver() {
        nodes().adoptWorkers();
        new Takeover(decisions).begin(isFirst());
    }

    /** Notes that the next takeover is meant, so that it interrupts no run. */
    public void handOver() {
        new Takeover(decisions).handOver();
    }

    public void setMode(SetModeRequest request) {
        if (request.getMode() != Mode.NORMAL && request.getMode() != Mode.SAFE) {
            throw new Refusal(Reason.BAD_REQUEST, "the mode is NORMAL or SAFE");
        }
        decisions.once(
                "mode",
                request.getRequestId(),
                request,
                () -> new Takeover(decisions).setSafeMode(request.getMode() == Mode.SAFE));
    }

    /** Makes a version that the catalog has the newest of its folder, and gives its number. */
    public int deploy(Caller caller, String requestId, FolderState next) {
        return new Deployments(decisions).deploy(caller, requestId, next.toBuilder());
    }

    /** The newest version of a folder. */
    public Optional<FolderState> folder(String name) {
        return decisions.state().folder(name);
    }

    public void setVariables(Caller caller, SetVariablesRequest request) {
        decisions.once(
                "variables",
                request.getRequestId(),
                request,
                () -> new Deployments(decisions).setVariables(caller, request));
    }

    public void setSchedule(SetScheduleRequest request) {
        decisions.once("schedule", request.getRequestId(), request, () -> new Schedules(decisions).turn(request));
    }

    /**
     * @param earlier the run that it repeats, whose values stand for the workflow's own file unless they lack a secret
     */
    public Optional<UserPath> parameterFileFor(Caller caller, StartRunRequest request, Optional<Run> earlier) {
        return new Starts(decisions)
                .parameterFile(caller, request)
                .filter(file -> request.hasParameterFile()
                        || earlier.map(Reruns::hasSecrets).orElse(true));
    }

    public Optional<UserPath> parameterFileFor(Caller caller, RecoverRunRequest request) {
        return decisions
                .state()
                .findRun(new RunId(request.getRunId()))
                .filter(run -> request.hasParameterFile()
                        && decisions
                                .outcomeOf("recover", request.getRequestId())
                                .isEmpty())
                .map(LiveRun::state)
                .map(run -> new Starts(decisions)
                        .parameterFile(
                                caller,
                                folder(run.getFolder().getName()).orElse(run.getFolder()),
                                run.getService(),
                                request.getParameterFile().getPath(),
                                true));
    }

    /** Whether its request id has a run that it would only report, which it does even if its file is gone. */
    public boolean isRepeated(StartRunRequest request) {
        return new Starts(decisions).answered(request).isPresent();
    }

    /** The check of a start against the run that it is answered with, for an id that release 0.1.0 stored. */
    public Consumer<Run> checkOfOldId(StartRunRequest request) {
        return new RequestIds(decisions, request).checkOfOldId();
    }

    /** Gives the run's number. */
    public RunId start(Caller caller, StartRunRequest request, Optional<NamedFile> file, Optional<Run> earlier) {
        return new Starts(decisions).start(caller, request, file, preset(caller, request, earlier));
    }

    public StartPlan planStart(
            Caller caller, StartRunRequest request, Optional<NamedFile> file, Optional<Run> earlier) {
        return new StartPlans(decisions, caller, file, preset(caller, request, earlier)).plan(request);
    }

    private RunState preset(Caller caller, StartRunRequest request, Optional<Run> earlier) {
        return earlier.map(run -> {
                    Deployments.Deployed deployed = new Deployments(decisions).get(run.getWorkflow());
                    Rights rights = new Rights(caller, deployed.folder());
                    rights.checkMayUse(request.getOsProfile(), new RunId(run.getId()), "run it again");
                    return Reruns.preset(run, request, new Starts(decisions).zoneOf(deployed), !rights.mayDeploy());
                })
                .orElse(RunState.getDefaultInstance());
    }

    public RunId reset(Caller caller, ResetSourceRequest request) {
        return new Starts(decisions).reset(caller, request);
    }

    public RecoveryPlan planRecovery(Caller caller, RecoverRunRequest request, Optional<NamedFile> file) {
        return new ManualRecovery(
                        decisions, caller, unclosed(new RunId(request.getRunId()), "recovered"), request, file)
                .plan();
    }

    public void recover(Caller caller, RecoverRunRequest request, Optional<NamedFile> file) {
        // The digest of a request is stored, and a short secret could be guessed from it.
        Message asked = request.getParametersCount() == 0 && !request.hasParameterFile()
                ? request
                : StringValue.of(decisions
                        .settings()
                        .secrets()
                        .encrypt(RequestIds.whole(request).getDigest()));
        decisions.once("recover", request.getRequestId(), asked, () -> {
            new Starts(decisions).checkMode(caller);
            new ManualRecovery(decisions, caller, unclosed(new RunId(request.getRunId()), "recovered"), request, file)
                    .carryOut();
        });
    }

    /** @param ending STOPPED or ABORTED */
    public void end(Caller caller, EndRunRequest request, Status ending) {
        String verb = ending.name().toLowerCase(Locale.ROOT);
        decisions.once(verb, request.getRequestId(), request, () -> {
            LiveRun run = unclosed(new RunId(request.getRunId()), verb);
            String path = request.getTask().isEmpty()
                    ? LiveRun.ROOT
                    : Links.named(decisions.workflow(run), request.getTask()).path();
            Status status = run.task(path).getStatus();
            if (!StatusGroups.isActive(status) && status != SUSPENDED) {
                throw new Refusal(
                        Reason.WRONG_STATE,
                        (path.isEmpty() ? "" : path + " of ") + "run " + run.id() + " is " + status
                                + ", so it cannot be " + verb);
            }
            RunAdvance.take(decisions, run, advance -> {
                advance.halt(advance.task(path), ending, verb + " by " + caller.getUser());
                if (path.isEmpty()) {
                    Takeover.release(advance);
                }
            });
        });
    }

    public void discard(EndRunRequest request) {
        decisions.once("discard", request.getRequestId(), request, () -> {
            LiveRun run = unclosed(new RunId(request.getRunId()), "discarded");
            if (!request.getTask().isEmpty()) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "a run is discarded whole; to give up one task: pawl recover " + run.id() + " --skip-task "
                                + request.getTask());
            }
            if (StatusGroups.isActive(run.root().getStatus())) {
                throw new Refusal(
                        Reason.WRONG_STATE,
                        "run " + run.id() + " is still under way; end it first: pawl abort " + run.id());
            }
            RunEnding.discardWithCalled(decisions, run);
        });
    }

    /** When {@link #ringAlarms} or {@link #dueStarts} next has something to do. */
    public long nextAlarmMillis() {
        long now = decisions.now();
        return Math.min(
                decisions.state().obligations().firstAlarm().map(Alarm::millis).orElse(Long.MAX_VALUE),
                new Schedules(decisions)
                        .waiting()
                        .mapToLong(WorkflowState::getNextFireMillis)
                        .filter(millis -> millis > now)
                        .findFirst()
                        .orElse(Long.MAX_VALUE));
    }

    /** Acts on at most this many of the times that have come. */
    public void ringAlarms(int most) {
        for (int i = 0; i < most; i++) {
            Optional<Alarm> due =
                    decisions.state().obligations().firstAlarm().filter(alarm -> alarm.millis() <= decisions.now());
            if (due.isEmpty()) {
                return;
            }
            ring(due.get());
        }
    }

    public List<DueStart> dueStarts() {
        return Stream.of(
                        new Schedules(decisions).due(),
                        new CallStarts(decisions).due(),
                        backfills().due())
                .flatMap(List::stream)
                .toList();
    }

    /** The waits for a file to appear, or to be deleted. */
    public Map<TaskKey, Wait> fileWaits() {
        return decisions.state().obligations().files();
    }

    /** What one of {@link #fileWaits} looks for, and on which terms. */
    public UserPath pathOf(TaskKey task, Wait wait) {
        RunState run = decisions.state().run(task.runId()).state();
        return decisions
                .bounds()
                .path(run.getFolder(), run.getOsUser(), wait.getFile() + wait.getFileToDelete(), wait.getConfined());
    }

    /** @param error empty when the files have appeared, or have been deleted */
    public void fileAnswered(TaskKey task, Wait wait, List<String> seen, String error) {
        if (Objects.equals(wait, fileWaits().get(task))) {
            RunAdvance.take(
                    decisions,
                    decisions.state().run(task.runId()),
                    advance -> new WaitingTasks(advance).fileAnswered(advance.task(task.path()), seen, error));
        }
    }

    /** The next of the runs that nothing will change any more. */
    public List<RunId> archivable() {
        return decisions.memory().batchOf(decisions.state().archivable()).stream()
                .map(LiveRun::id)
                .toList();
    }

    /** The history durably holds this run. */
    public void archived(RunId runId) {
        if (decisions.state().archivable().contains(runId)) {
            decisions.removeRun(runId);
        }
    }

    private void ring(Alarm alarm) {
        switch (alarm.kind()) {
            case REQUEST_EXPIRY -> decisions.forget(alarm.name());
            case BACKFILL_EXPIRY -> decisions.removeBackfill(Long.parseLong(alarm.name()));
            case RUN_EXPIRY -> RunEnding.expire(decisions, decisions.state().run(alarm.runId()));
            case DEADLINE ->
                advance(alarm, advance -> {
                    decisions.write(advance.run().state().toBuilder().clearDeadlineMillis());
                    new Notifications(advance).notifyOf(Notification.Event.DEADLINE);
                });
            case TIMEOUT ->
                advance(alarm, advance -> {
                    TaskDefinition task = advance.task(alarm.name());
                    decisions.write(advance.edit(task).clearTimeoutMillis());
                    advance.halt(
                            task,
                            FAILED,
                            "it took longer than its timeout of "
                                    + Durations.spell(Objects.requireNonNullElse(task.timeout(), Duration.ZERO))
                                    + WaitingTasks.awaited(advance.run()
                                                    .task(task.path())
                                                    .getWait())
                                            .map(what -> ", waiting for " + what)
                                            .orElse(""));
                });
            case WAIT ->
                advance(alarm, advance -> {
                    if (LiveRun.isChore(alarm.name())) {
                        new FollowUpWork(advance).wake(advance.run().task(alarm.name()).toBuilder());
                    } else {
                        new WaitingTasks(advance).wake(advance.task(alarm.name()));
                    }
                });
        }
    }

    private void advance(Alarm alarm, Consumer<RunAdvance> step) {
        RunAdvance.take(decisions, decisions.state().run(alarm.runId()), step);
    }

    private LiveRun unclosed(RunId runId, String verb) {
        return decisions
                .state()
                .findRun(runId)
                .filter(run -> !run.state().getClosed())
                .orElseThrow(() -> new Refusal(
                        Reason.WRONG_STATE,
                        "run " + runId + " cannot be " + verb + ": it has succeeded or has been discarded (pawl status "
                                + runId + ")"));
    }
}
