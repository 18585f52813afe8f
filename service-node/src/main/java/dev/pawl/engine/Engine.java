package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUSPENDED;

import com.google.protobuf.Message;
import com.google.protobuf.StringValue;
import dev.pawl.access.UserPath;
import dev.pawl.client.Refusal;
import dev.pawl.definition.Durations;
import dev.pawl.definition.Notification;
import dev.pawl.definition.Task;
import dev.pawl.engine.Obligations.Alarm;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.SetVariablesRequest;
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
import java.util.function.Supplier;

/**
 * The state, and every decision about it. One thread uses it: it sets the time, gives inputs, and takes the records
 * that they led to. Nothing that it decided may be told to anyone before those records are durable.
 *
 * <p>A {@link Refusal} is thrown before the input has written anything.
 */
public final class Engine {
    /** The files that one wait deletes are listed in the journal. */
    public static final int MOST_FILES_TO_DELETE = 10_000;

    private final Ledger ledger;
    private final Grid grid;
    private long replayed;

    /** @param journal gives each of its records to the consumer */
    public Engine(Consumer<Consumer<Entry>> journal, Catalog catalog, Shelf shelf, EngineSettings settings) {
        ledger = new Ledger(catalog, shelf, settings);
        grid = new Grid(ledger);
        journal.accept(entry -> {
            replayed++;
            ledger.shelving().replay(entry);
        });
        // Workers say what they lack when they join.
        ledger.state().obligations().takeUnsent();
    }

    /** Whether no master has come before this one. */
    public boolean isFirst() {
        return replayed == 0;
    }

    public Shelving shelving() {
        return ledger.shelving();
    }

    public Nodes nodes() {
        return new Nodes(ledger);
    }

    /** Whether ended runs should leave memory at once. */
    public boolean hasBacklog() {
        return ledger.memory().hasBacklog();
    }

    /** @throws Refusal unless there is memory for a folder of this size */
    public void checkRoomForFolder(long bytes) {
        ledger.memory().checkRoomFor("this folder", bytes);
    }

    public Grid grid() {
        return grid;
    }

    /** @param live what the master knows beyond the records */
    public Views views(Views.Live live) {
        return new Views(ledger, live);
    }

    public void setTime(long millis) {
        ledger.setNow(millis);
    }

    /** The records since the last call. */
    public List<Entry> takeRecords() {
        return ledger.takeRecords();
    }

    public List<Transition> takeTransitions() {
        return ledger.takeTransitions();
    }

    /** Grows with each record. */
    public long writes() {
        return ledger.writes();
    }

    public List<Entry> snapshot() {
        return ledger.state().snapshot();
    }

    /** The versions of folders that are deployed, or that open runs refer to. */
    public Set<String> digests() {
        Set<String> digests = new TreeSet<>();
        ledger.state().folders().forEach(folder -> digests.add(folder.getDigest()));
        for (LiveRun run : ledger.state().runs().values()) {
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
        new Takeover(ledger).begin(isFirst());
    }

    /** Notes that the next takeover is meant, so that it interrupts no run. */
    public void handOver() {
        new Takeover(ledger).handOver();
    }

    public void setMode(SetModeRequest request) {
        if (request.getMode() != Mode.NORMAL && request.getMode() != Mode.SAFE) {
            throw new Refusal(Reason.BAD_REQUEST, "the mode is NORMAL or SAFE");
        }
        ledger.once(
                "mode",
                request.getRequestId(),
                request,
                () -> new Takeover(ledger).setSafeMode(request.getMode() == Mode.SAFE));
    }

    /** Makes a version that the catalog has the newest of its folder, and gives its number. */
    public int deploy(String requestId, FolderState next) {
        return new Deployments(ledger).deploy(requestId, next.toBuilder());
    }

    /** The newest version of a folder. */
    public Optional<FolderState> folder(String name) {
        return ledger.state().folder(name);
    }

    public void setVariables(Caller caller, SetVariablesRequest request) {
        ledger.once(
                "variables",
                request.getRequestId(),
                request,
                () -> new Deployments(ledger).setVariables(caller, request));
    }

    public void setSchedule(SetScheduleRequest request) {
        ledger.once("schedule", request.getRequestId(), request, () -> new Schedules(ledger).turn(request));
    }

    /**
     * The parameter file that must be read before this start. A retried call needs none, a request id that is sent
     * again only the one that it names, and a recovery does not read the workflow's own again.
     */
    public Optional<UserPath> parameterFileFor(Caller caller, StartRunRequest request) {
        Starts starts = new Starts(ledger);
        if (new Calls(ledger).outcome(request.getCall()).isPresent()
                || (isRepeated(request)
                        && (!request.hasParameterFile()
                                || new Deployments(ledger)
                                        .find(request.getWorkflow())
                                        .isEmpty()))) {
            return Optional.empty();
        }
        Deployments.Deployed deployed = new Deployments(ledger).get(request.getWorkflow());
        return Optional.of(request.getParameterFile().getPath())
                .filter(path -> request.hasParameterFile())
                .or(() -> Optional.ofNullable(deployed.workflow().parameterFile())
                        .filter(path -> starts.earlier(request).isEmpty()))
                .map(path -> parameterFile(caller, deployed.folder(), path, request.hasParameterFile()));
    }

    public Optional<UserPath> parameterFileFor(Caller caller, RecoverRunRequest request) {
        return ledger.state()
                .findRun(request.getRunId())
                .filter(run -> request.hasParameterFile()
                        && ledger.outcomeOf("recover", request.getRequestId()).isEmpty())
                .map(run -> run.state().getFolder())
                .map(folder -> parameterFile(
                        caller,
                        folder(folder.getName()).orElse(folder),
                        request.getParameterFile().getPath(),
                        true));
    }

    /** Whether its request id has a run that it would only report, which it does even if its file is gone. */
    public boolean isRepeated(StartRunRequest request) {
        return new Starts(ledger).answered(request).isPresent();
    }

    /** The check of a start against the run that it is answered with, for an id that release 0.1.0 stored. */
    public Consumer<Run> checkOfOldId(StartRunRequest request) {
        return new Repeats(ledger, request).checkOfOldId();
    }

    /** Gives the run's number. */
    public long start(Caller caller, StartRunRequest request, Optional<NamedFile> file) {
        return new Starts(ledger).start(caller, request, file);
    }

    public long reset(Caller caller, ResetSourceRequest request) {
        return new Starts(ledger).reset(caller, request);
    }

    public RecoveryPlan planRecovery(Caller caller, RecoverRunRequest request, Optional<NamedFile> file) {
        return new ManualRecovery(ledger, caller, unclosed(request.getRunId(), "recovered"), request, file).plan();
    }

    public void recover(Caller caller, RecoverRunRequest request, Optional<NamedFile> file) {
        // The digest of a request is stored, and a short secret could be guessed from it.
        Message asked = request.getParametersCount() == 0 && !request.hasParameterFile()
                ? request
                : StringValue.of(ledger.settings()
                        .secrets()
                        .encrypt(Repeats.whole(request).getDigest()));
        ledger.once("recover", request.getRequestId(), asked, () -> {
            new Starts(ledger).checkMode(caller);
            new ManualRecovery(ledger, caller, unclosed(request.getRunId(), "recovered"), request, file).carryOut();
        });
    }

    /** @param ending STOPPED or ABORTED */
    public void end(Caller caller, EndRunRequest request, Status ending) {
        String verb = ending.name().toLowerCase(Locale.ROOT);
        ledger.once(verb, request.getRequestId(), request, () -> {
            LiveRun run = unclosed(request.getRunId(), verb);
            String path = request.getTask().isEmpty()
                    ? LiveRun.ROOT
                    : Links.named(ledger.workflow(run), request.getTask()).path();
            Status status = run.task(path).getStatus();
            if (!Statuses.isActive(status) && status != SUSPENDED) {
                throw new Refusal(
                        Reason.WRONG_STATE,
                        (path.isEmpty() ? "" : path + " of ") + "run " + run.id() + " is " + status
                                + ", so it cannot be " + verb);
            }
            Walk.take(ledger, run, walk -> {
                walk.halt(walk.task(path), ending, verb + " by " + caller.getUser());
                if (path.isEmpty()) {
                    Takeover.release(walk);
                }
            });
        });
    }

    public void discard(EndRunRequest request) {
        ledger.once("discard", request.getRequestId(), request, () -> {
            LiveRun run = unclosed(request.getRunId(), "discarded");
            if (!request.getTask().isEmpty()) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "a run is discarded whole; to give up one task: pawl recover " + run.id() + " --skip-task "
                                + request.getTask());
            }
            if (Statuses.isActive(run.root().getStatus())) {
                throw new Refusal(
                        Reason.WRONG_STATE,
                        "run " + run.id() + " is still under way; end it first: pawl abort " + run.id());
            }
            RunEnding.discard(ledger, run);
        });
    }

    /** When {@link #ringAlarms} or {@link #dueSchedules} next has something to do. */
    public long nextAlarmMillis() {
        long now = ledger.now();
        return Math.min(
                ledger.state().obligations().firstAlarm().map(Alarm::millis).orElse(Long.MAX_VALUE),
                new Schedules(ledger)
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
                    ledger.state().obligations().firstAlarm().filter(alarm -> alarm.millis() <= ledger.now());
            if (due.isEmpty()) {
                return;
            }
            ring(due.get());
        }
    }

    public List<WorkflowState> dueSchedules() {
        return new Schedules(ledger)
                .waiting()
                .takeWhile(each -> each.getNextFireMillis() <= ledger.now())
                .toList();
    }

    /** @param file gives the workflow's parameter file, or throws the refusal that reading it ended in */
    public void fire(WorkflowState due, Supplier<Optional<NamedFile>> file) {
        new Schedules(ledger).fire(due, file);
    }

    /** The waits for a file to appear, or to be deleted. */
    public Map<TaskKey, Wait> fileWaits() {
        return ledger.state().obligations().files();
    }

    /** What one of {@link #fileWaits} looks for, and on which terms. */
    public UserPath pathOf(TaskKey task, Wait wait) {
        RunState run = ledger.state().run(task.runId()).state();
        return ledger.bounds()
                .path(run.getFolder(), run.getOsUser(), wait.getFile() + wait.getFileToDelete(), wait.getConfined());
    }

    /** @param error empty when the files have appeared, or have been deleted */
    public void fileAnswered(TaskKey task, Wait wait, List<String> seen, String error) {
        if (Objects.equals(wait, fileWaits().get(task))) {
            Walk.take(
                    ledger,
                    ledger.state().run(task.runId()),
                    walk -> new Waits(walk).fileAnswered(walk.task(task.path()), seen, error));
        }
    }

    /** The next of the runs that nothing will change any more. */
    public List<Long> archivable() {
        return ledger.memory().batchOf(ledger.state().archivable()).stream()
                .map(LiveRun::id)
                .toList();
    }

    /** The history durably holds this run. */
    public void archived(long runId) {
        if (ledger.state().archivable().contains(runId)) {
            ledger.removeRun(runId);
        }
    }

    private void ring(Alarm alarm) {
        switch (alarm.kind()) {
            case REQUEST_EXPIRY -> ledger.forget(alarm.name());
            case RUN_EXPIRY -> RunEnding.expire(ledger, ledger.state().run(alarm.runId()));
            case DEADLINE ->
                walk(alarm, walk -> {
                    ledger.write(walk.run().state().toBuilder().clearDeadlineMillis());
                    new Notices(walk).notifyOf(Notification.Event.DEADLINE);
                });
            case TIMEOUT ->
                walk(alarm, walk -> {
                    Task task = walk.task(alarm.name());
                    ledger.write(walk.edit(task).clearTimeoutMillis());
                    walk.halt(
                            task,
                            FAILED,
                            "it took longer than its timeout of "
                                    + Durations.spell(Objects.requireNonNullElse(task.timeout(), Duration.ZERO)));
                });
            case WAIT ->
                walk(alarm, walk -> {
                    if (LiveRun.isChore(alarm.name())) {
                        new Chores(walk).wake(walk.run().task(alarm.name()).toBuilder());
                    } else {
                        new Waits(walk).wake(walk.task(alarm.name()));
                    }
                });
        }
    }

    private void walk(Alarm alarm, Consumer<Walk> step) {
        Walk.take(ledger, ledger.state().run(alarm.runId()), step);
    }

    private LiveRun unclosed(long runId, String verb) {
        return ledger.state()
                .findRun(runId)
                .filter(run -> !run.state().getClosed())
                .orElseThrow(() -> new Refusal(
                        Reason.WRONG_STATE,
                        "run " + runId + " cannot be " + verb + ": it has succeeded or has been discarded (pawl status "
                                + runId + ")"));
    }

    private UserPath parameterFile(Caller caller, FolderState folder, String path, boolean chosen) {
        return ledger.bounds()
                .path(folder, folder.getOsUser(), path, chosen && !new Rights(caller, folder).mayDeploy());
    }
}
