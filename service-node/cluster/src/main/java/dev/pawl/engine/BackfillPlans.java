package dev.pawl.engine;

import static dev.pawl.v1.Status.RUNNING;

import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.BackfillState;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RunState;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Works out what a request for a backfill comes to, and refuses one that cannot be carried out. */
record BackfillPlans(DecisionLog decisions) {
    static final Duration KEPT_FOR = Duration.ofDays(35);
    private static final int MOST_FIRE_TIMES = 20_000;
    private static final int MOST_PARALLEL = 1000;
    private static final int MOST_KEPT = 10_000;
    private static final int FIRST_YEAR = 1971;

    BackfillState.Builder plan(Caller caller, StartBackfillRequest request, Optional<NamedFile> file) {
        Deployments.Deployed deployed = new Deployments(decisions).get(request.getWorkflow());
        Starts starts = new Starts(decisions);
        starts.checkWorkflow(deployed);
        new StartPlans(decisions, caller, file, RunState.getDefaultInstance()).checkSeen(request);
        EngineLimits.check("an instance name", request.getInstance(), EngineLimits.NAME_LENGTH);
        LocalDate from = RunDates.parse(request.getFrom());
        FireTimes times =
                new FireTimes(deployed.workflow().schedule(), starts.zoneOf(deployed), RunDates.parse(request.getTo()));
        if (from.isAfter(times.last()) || from.getYear() < FIRST_YEAR) {
            throw new Refusal(Reason.BAD_REQUEST, "--from must not be after --to, nor before " + FIRST_YEAR);
        }
        long total = LongStream.iterate(times.firstOn(from), time -> time != 0, times::after)
                .limit(MOST_FIRE_TIMES + 1)
                .count();
        if (total == 0) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "the schedule of " + deployed.name() + " does not fire on those days");
        }
        if (total > MOST_FIRE_TIMES || Integer.toUnsignedLong(request.getParallel()) > MOST_PARALLEL) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED,
                    "a backfill has at most " + MOST_FIRE_TIMES + " runs, and " + MOST_PARALLEL + " at once");
        }
        RunState.Builder run = new RunInputs(decisions, deployed, caller)
                .forStart(
                        request.getInstance(),
                        request.getParametersMap(),
                        file,
                        true,
                        RunState.newBuilder().setLeavesMarks(true).build());
        if (!request.getForce()) {
            checkMarks(deployed, run);
        }
        RunState inputs = RunState.newBuilder()
                .addAllParameters(Reruns.ofRun(run.build()))
                .putAllTaskValues(run.getTaskValuesMap())
                .setInstanceConfined(run.getInstanceConfined())
                .setLeavesMarks(true)
                .build();
        boolean overlaps = deployed.workflow().concurrent() == WorkflowDefinition.Concurrency.TRUE;
        return BackfillState.newBuilder()
                .setSummary(Backfill.newBuilder()
                        .setWorkflow(deployed.name())
                        .setInstance(request.getInstance())
                        .setFrom(request.getFrom())
                        .setTo(request.getTo())
                        .setParallel(overlaps ? Math.max(1, request.getParallel()) : 1)
                        .setStatus(RUNNING)
                        .setTotal((int) total)
                        .setStartedBy(caller.getUser())
                        .setStartTime(Timestamps.fromMillis(decisions.now())))
                .setAsked(RequestIds.whole(request.toBuilder()
                                        .clearRequestId()
                                        .clearParallel()
                                        .clearForce()
                                        .clearPlan()
                                        .clearParameters()
                                        .clearParameterFile()
                                        .build())
                                .getDigest()
                        + RequestIds.whole(inputs).getDigest())
                .setInputs(inputs.toBuilder()
                        .setStartedBy(caller.getUser())
                        .setZone(times.zone().getId()))
                .setAgain(request.getAgain())
                .setForce(request.getForce())
                .setNextMillis(times.firstOn(from));
    }

    private void checkMarks(Deployments.Deployed deployed, RunState.Builder run) {
        new MarkChecks(decisions, deployed, run, decisions.outlines().marks(deployed.workflow()))
                .againstStart(new PartialStart(deployed.workflow(), StartRunRequest.getDefaultInstance()), false)
                .ifPresent(why -> {
                    throw new Refusal(Reason.START_REFUSED, why);
                });
    }

    private static boolean overlap(Backfill one, Backfill other) {
        return other.getWorkflow().equals(one.getWorkflow())
                && other.getInstance().equals(one.getInstance())
                && other.getFrom().compareTo(one.getTo()) <= 0
                && one.getFrom().compareTo(other.getTo()) <= 0;
    }

    void checkRoom(BackfillState.Builder planned) {
        Backfill asked = planned.getSummary();
        List<BackfillState> overlapping = decisions.state().estate().backfills().descendingMap().values().stream()
                .filter(other -> overlap(asked, other.getSummary()))
                .toList();
        overlapping.stream()
                .filter(other -> other.getSummary().getSucceeded() > 0)
                .limit(1)
                .filter(other -> !planned.getAgain()
                        && !other.getInputs()
                                .getParametersList()
                                .equals(planned.getInputs().getParametersList()))
                .forEach(other -> {
                    throw new Refusal(
                            Reason.START_REFUSED,
                            "backfill " + other.getSummary().getId()
                                    + " has run some of those days with other values, and they would be skipped. Add"
                                    + " --again, or give each set of values an --instance");
                });
        overlapping.stream()
                .map(BackfillState::getSummary)
                .filter(other -> StatusGroups.isActive(other.getStatus()))
                .findFirst()
                .ifPresent(other -> {
                    throw new Refusal(
                            Reason.START_REFUSED,
                            "backfill " + other.getId()
                                    + " is under way for some of those days; wait for it, or stop it: pawl"
                                    + " backfill --stop "
                                    + other.getId());
                });
        if (decisions.state().estate().backfills().size() >= MOST_KEPT) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED,
                    "the master keeps at most " + MOST_KEPT + " backfills, each for " + KEPT_FOR.toDays()
                            + " days after its end");
        }
        decisions.memory().checkRoomFor("this backfill", MemoryBudget.bytesOf(planned.build()));
    }
}
