package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.STOPPING;
import static dev.pawl.v1.Status.SUCCEEDED;

import com.google.common.collect.Iterables;
import com.google.protobuf.Message;
import com.google.protobuf.StringValue;
import com.google.protobuf.util.Timestamps;
import dev.pawl.access.UserPath;
import dev.pawl.api.Refusal;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.SteerBackfillRequest;
import dev.pawl.wire.BackfillRun;
import dev.pawl.wire.BackfillRunOrBuilder;
import dev.pawl.wire.BackfillState;
import dev.pawl.wire.BackfillStateOrBuilder;
import dev.pawl.wire.Caller;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * A backfill starts one run for each fire time, the oldest first. A run's start and the move of the backfill's own time
 * are one commit. One run at a time means in order, so such a backfill halts at a run that does not succeed.
 */
public final class Backfills {

    private static final int MOST_FAILED = 100;

    private final DecisionLog decisions;

    Backfills(DecisionLog decisions) {
        this.decisions = decisions;
    }

    public Optional<UserPath> parameterFileFor(Caller caller, StartBackfillRequest request) {
        Deployments.Deployed deployed = new Deployments(decisions).get(request.getWorkflow());
        return Optional.ofNullable(
                        request.hasParameterFile()
                                ? request.getParameterFile().getPath()
                                : deployed.workflow().parameterFile())
                .map(path -> new Starts(decisions)
                        .parameterFile(caller, deployed.folder(), "", path, request.hasParameterFile()));
    }

    /** Gives its number. */
    public long start(Caller caller, StartBackfillRequest request, Optional<NamedFile> file) {
        // A short secret could be guessed from a plain digest.
        Message asked = StringValue.of(
                decisions.settings().secrets().encrypt(RequestIds.whole(request).getDigest()));
        Optional<Long> answered = decisions.outcomeOf("backfill", request.getRequestId(), asked);
        if (answered.isPresent()) {
            return answered.get();
        }
        new Starts(decisions).checkMode(caller);
        BackfillState.Builder planned = new BackfillPlans(decisions).plan(caller, request, file);
        Backfill.Builder summary = planned.getSummaryBuilder();
        Optional<BackfillState> same = all().values().stream()
                .filter(other -> other.getAsked().equals(planned.getAsked())
                        && other.getSummary().getStatus() != SUCCEEDED)
                .findFirst();
        long id = same.map(other -> other.getSummary().getId())
                .orElse(decisions.state().cluster().getLastBackfillId() + 1);
        if (same.isPresent()) {
            BackfillState.Builder known = same.get().toBuilder().setForce(request.getForce());
            known.getSummaryBuilder().setParallel(summary.getParallel());
            goOn(known);
        } else {
            new BackfillPlans(decisions).checkRoom(planned);
            decisions.write(decisions.state().cluster().toBuilder().setLastBackfillId(id));
            summary.setId(id);
            planned.getInputsBuilder().setBackfill(id);
            decisions.write(planned);
        }
        decisions.remember(
                "backfill",
                request.getRequestId(),
                id,
                DecisionLog.GENERATED_ID_LIFE,
                List.of(RequestIds.whole(asked)));
        return id;
    }

    public void stop(SteerBackfillRequest request) {
        decisions.once("stop backfill", request.getRequestId(), request, () -> {
            BackfillState.Builder backfill = get(request.getId()).toBuilder();
            if (!StatusGroups.isActive(backfill.getSummary().getStatus())) {
                throw new Refusal(
                        Reason.WRONG_STATE,
                        "backfill " + request.getId() + " is "
                                + backfill.getSummary().getStatus() + ", so it cannot be stopped");
            }
            backfill.getSummaryBuilder().setStatus(STOPPING);
            settle(backfill);
        });
    }

    public void goOn(Caller caller, SteerBackfillRequest request) {
        decisions.once("continue backfill", request.getRequestId(), request, () -> {
            new Starts(decisions).checkMode(caller);
            if (get(request.getId()).getSummary().getStatus() == SUCCEEDED) {
                throw new Refusal(Reason.WRONG_STATE, "backfill " + request.getId() + " has succeeded");
            }
            goOn(get(request.getId()).toBuilder());
        });
    }

    /** FOLDER/WORKFLOW. */
    public String workflowOf(long id) {
        return get(id).getSummary().getWorkflow();
    }

    public boolean hasEnded(long id) {
        return !all().containsKey(id)
                || !StatusGroups.isActive(get(id).getSummary().getStatus());
    }

    /** The newest first. */
    public List<Long> ids() {
        return List.copyOf(all().descendingKeySet());
    }

    public Backfill view(long id, Views views) {
        BackfillState backfill = get(id);
        Backfill.Builder view = backfill.getSummary().toBuilder();
        for (BackfillRun each : backfill.getRunsList()) {
            view.addRuns(runOf(each)
                    .map(views::summary)
                    .orElseGet(() -> Run.newBuilder()
                            .setId(each.getRunId())
                            .setWorkflow(view.getWorkflow())
                            .setRunDate(dayOf(backfill, each.getFireMillis()).toString())
                            .setStatus(FAILED)
                            .setDiscarded(true)));
        }
        if (backfill.getNextMillis() != 0) {
            view.setNextDate(dayOf(backfill, backfill.getNextMillis()).toString());
        }
        if (view.getStatus() == RUNNING && wantsStart(backfill)) {
            view.setWaitingFor(inTheWay(backfill)
                    .map(other -> "run " + other.id() + ", which is " + other.status())
                    .orElse(decisions.state().cluster().getSafeMode() ? "the end of safe mode" : ""));
        }
        return view.build();
    }

    boolean isForced(long id) {
        return all().containsKey(id) && get(id).getForce();
    }

    List<DueStart> due() {
        return decisions.state().estate().runningBackfills().stream()
                .filter(this::isDue)
                .map(backfill -> new DueStart(
                        backfill.getSummary().getId(),
                        Optional.empty(),
                        none -> startNext(backfill.getSummary().getId())))
                .toList();
    }

    /** Says whether no other run of its backfill is still owed for its day. */
    boolean ended(LiveRun run) {
        BackfillState known = all().get(run.state().getBackfill());
        int at = known == null
                ? -1
                : Iterables.indexOf(
                        known.getRunsList(), each -> each.getRunId() == run.id().value());
        if (known == null || at < 0) {
            return true;
        }
        BackfillState.Builder backfill = known.toBuilder();
        if (run.status() == SUCCEEDED) {
            backfill.removeRuns(at)
                    .getSummaryBuilder()
                    .setSucceeded(known.getSummary().getSucceeded() + 1);
        }
        settle(backfill);
        return LongStream.concat(
                        backfill.getRunsList().stream().mapToLong(BackfillRun::getFireMillis),
                        LongStream.of(backfill.getNextMillis()))
                .noneMatch(millis -> millis != 0 && dayOf(known, millis).equals(RunDates.of(run)));
    }

    private void goOn(BackfillState.Builder backfill) {
        backfill.getRunsBuilderList().forEach(each -> each.setAgain(!isUnderWay(each)));
        backfill.clearExpiryMillis()
                .getSummaryBuilder()
                .setStatus(RUNNING)
                .clearError()
                .clearEndTime();
        settle(backfill);
    }

    private boolean isDue(BackfillState backfill) {
        return backfill.getSummary().getStatus() == RUNNING
                && !decisions.state().cluster().getSafeMode()
                && wantsStart(backfill)
                && inTheWay(backfill).isEmpty();
    }

    private boolean wantsStart(BackfillStateOrBuilder backfill) {
        int parallel = backfill.getSummary().getParallel();
        return backfill.getSummary().getError().isEmpty()
                && failed(backfill).size() < (parallel == 1 ? 1 : MOST_FAILED)
                && backfill.getRunsList().stream().filter(this::isUnderWay).count() < parallel
                && (backfill.getNextMillis() != 0 || again(backfill) >= 0);
    }

    private Optional<LiveRun> inTheWay(BackfillState backfill) {
        int again = again(backfill);
        return new Deployments(decisions)
                .find(backfill.getSummary().getWorkflow())
                .flatMap(deployed -> new Starts(decisions)
                        .inTheWay(deployed, backfill.getSummary().getInstance()))
                .filter(other -> again < 0
                        || other.id().value() != backfill.getRuns(again).getRunId());
    }

    private void startNext(long id) {
        if (!all().containsKey(id) || !isDue(get(id))) {
            return;
        }
        BackfillState.Builder backfill = get(id).toBuilder();
        // The backfill must know its run before it hears how that ended.
        decisions.advance(() -> {
            try {
                int again = again(backfill);
                if (again < 0) {
                    startNew(backfill);
                } else {
                    startAgain(backfill, backfill.getRunsBuilder(again));
                }
            } catch (TryAgain busy) {
                return;
            } catch (Refusal refusal) {
                backfill.getSummaryBuilder().setError(EngineLimits.shorten(refusal.getMessage()));
            }
            decisions.write(backfill);
            decisions.afterwards(() -> settle(get(id).toBuilder()));
        });
    }

    private void startNew(BackfillState.Builder backfill) {
        Backfill.Builder summary = backfill.getSummaryBuilder();
        FireTimes times = timesOf(backfill);
        for (long fire = backfill.getNextMillis(); fire != 0; fire = backfill.getNextMillis()) {
            if (backfill.getAgain() || !hasSucceeded(backfill, times, fire)) {
                backfill.addRuns(BackfillRun.newBuilder()
                                .setFireMillis(fire)
                                .setRunId(create(backfill, fire).value()))
                        .setNextMillis(times.after(fire));
                return;
            }
            summary.setSkipped(summary.getSkipped() + 1);
            backfill.setNextMillis(times.after(fire));
        }
    }

    /** A run that was discarded is replaced, unless another has done its day meanwhile. */
    private void startAgain(BackfillState.Builder backfill, BackfillRun.Builder earlier) {
        Optional<LiveRun> run = runOf(earlier).filter(found -> !found.state().getClosed());
        Backfill.Builder summary = backfill.getSummaryBuilder();
        if (hasSucceeded(backfill, timesOf(backfill), earlier.getFireMillis())) {
            summary.setSkipped(summary.getSkipped() + 1);
            backfill.removeRuns(again(backfill));
            return;
        }
        if (run.isPresent()) {
            new ManualRecovery(
                            decisions,
                            Rights.ofEngine(backfill.getInputs()),
                            run.get(),
                            RecoverRunRequest.newBuilder()
                                    .setForce(backfill.getForce())
                                    .build(),
                            Optional.empty())
                    .carryOut();
        } else {
            earlier.setRunId(create(backfill, earlier.getFireMillis()).value());
        }
        earlier.clearAgain();
    }

    private FireTimes timesOf(BackfillState.Builder backfill) {
        return new FireTimes(
                new Deployments(decisions)
                        .get(backfill.getSummary().getWorkflow())
                        .workflow()
                        .schedule(),
                ZoneId.of(backfill.getInputs().getZone()),
                LocalDate.parse(backfill.getSummary().getTo()));
    }

    private boolean hasSucceeded(BackfillState.Builder backfill, FireTimes times, long fire) {
        return new RunDates(decisions)
                .hasSucceeded(
                        new State.Instance(
                                backfill.getSummary().getWorkflow(),
                                backfill.getSummary().getInstance()),
                        times,
                        fire);
    }

    private RunId create(BackfillState.Builder backfill, long fire) {
        StartRunRequest request = StartRunRequest.newBuilder()
                .setWorkflow(backfill.getSummary().getWorkflow())
                .setInstance(backfill.getSummary().getInstance())
                .setRunDate(dayOf(backfill, fire).toString())
                .setForce(backfill.getForce())
                .build();
        return new Starts(decisions)
                .create(
                        Rights.ofEngine(backfill.getInputs()),
                        request,
                        Optional.empty(),
                        backfill.getInputs().toBuilder().setFireMillis(fire).build());
    }

    /** Writes it, and ends it if nothing is under way or due. */
    private void settle(BackfillState.Builder backfill) {
        Backfill.Builder summary = backfill.getSummaryBuilder();
        Status status = summary.getStatus();
        boolean complete = backfill.getRunsCount() == 0 && backfill.getNextMillis() == 0;
        boolean idle = backfill.getRunsList().stream().noneMatch(this::isUnderWay)
                && (status == STOPPING || (status == RUNNING && !wantsStart(backfill)));
        if (complete || idle) {
            summary.setStatus(complete ? SUCCEEDED : status == STOPPING ? STOPPED : FAILED)
                    .setEndTime(Timestamps.fromMillis(decisions.now()));
            backfill.setExpiryMillis(decisions.now() + BackfillPlans.KEPT_FOR.toMillis());
            if (complete) {
                summary.clearError();
            } else if (summary.getStatus() == FAILED && summary.getError().isEmpty()) {
                List<BackfillRun> failed = failed(backfill);
                summary.setError("run " + failed.get(0).getRunId() + ", for "
                        + dayOf(backfill, failed.get(0).getFireMillis())
                        + (failed.size() > 1 ? ", and " + (failed.size() - 1) + " more" : ",") + " did not succeed");
            }
        }
        decisions.write(backfill);
    }

    private List<BackfillRun> failed(BackfillStateOrBuilder backfill) {
        return backfill.getRunsList().stream()
                .filter(each -> !each.getAgain() && !isUnderWay(each))
                .toList();
    }

    /** The position of the first run that is to be recovered; -1 for none. */
    private int again(BackfillStateOrBuilder backfill) {
        return Iterables.indexOf(backfill.getRunsList(), each -> each.getAgain() && !isUnderWay(each));
    }

    /** One that has succeeded is, until the backfill has heard of it. */
    private boolean isUnderWay(BackfillRunOrBuilder each) {
        return runOf(each)
                .map(run -> run.root().getStatus())
                .filter(status -> StatusGroups.isActive(status) || status == SUCCEEDED)
                .isPresent();
    }

    private Optional<LiveRun> runOf(BackfillRunOrBuilder each) {
        return decisions.state().findRun(new RunId(each.getRunId()));
    }

    private static LocalDate dayOf(BackfillStateOrBuilder backfill, long millis) {
        return RunDates.dayOf(millis, ZoneId.of(backfill.getInputs().getZone()));
    }

    private BackfillState get(long id) {
        return Optional.ofNullable(all().get(id))
                .orElseThrow(() ->
                        new Refusal(Reason.NOT_FOUND, "there is no backfill " + id + "; pawl backfill lists them"));
    }

    private NavigableMap<Long, BackfillState> all() {
        return decisions.state().estate().backfills();
    }
}
