package dev.pawl.engine;

import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.api.Refusal;
import dev.pawl.definition.Schedule;
import dev.pawl.v1.Reason;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RunState;
import dev.pawl.wire.WorkflowState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The built-in scheduler. A workflow has one recorded time that may fire next; the run and the move of that time are
 * one commit, and the time only moves forward, so each fires once whatever the masters' clocks say.
 */
record Schedules(DecisionLog decisions) {
    /** A time has not been missed if it fires this late, which covers a failover. */
    private static final Duration GRACE = Duration.ofMinutes(1);

    static boolean isOn(WorkflowState state, Schedule schedule) {
        return state.hasScheduleOn() ? state.getScheduleOn() : schedule.enabled();
    }

    /** The schedules that may fire, the earliest first. */
    Stream<WorkflowState> waiting() {
        return decisions.settings().schedules() && !decisions.state().cluster().getSafeMode()
                ? decisions.state().fireTimes().stream()
                : Stream.empty();
    }

    void turn(SetScheduleRequest request) {
        Deployments.Deployed deployed = new Deployments(decisions).get(request.getWorkflow());
        if (deployed.workflow().schedule() == null) {
            throw new Refusal(
                    Reason.WRONG_STATE, deployed.name() + " has no schedule; give it a schedule key and deploy it");
        }
        WorkflowState before = decisions.state().workflow(deployed.name());
        decisions.write(before.toBuilder().setScheduleOn(request.getOn()));
        if (!request.getOn() || before.getNextFireMillis() == 0) {
            plan(deployed);
        }
    }

    /** Sets the next fire time from now on. */
    void plan(Deployments.Deployed deployed) {
        planAfter(deployed, decisions.now());
    }

    List<DueStart> due() {
        return waiting()
                .takeWhile(each -> each.getNextFireMillis() <= decisions.now())
                .map(due -> new DueStart(
                        due.getName(),
                        new Starts(decisions)
                                .parameterFile(
                                        Caller.getDefaultInstance(),
                                        StartRunRequest.newBuilder()
                                                .setWorkflow(due.getName())
                                                .build()),
                        file -> fire(due, file)))
                .toList();
    }

    /** @param file reads the workflow's parameter file, or throws the refusal that reading it ended in */
    void fire(WorkflowState due, Supplier<Optional<NamedFile>> file) {
        WorkflowState current = decisions.state().workflow(due.getName());
        if (current.getNextFireMillis() != due.getNextFireMillis()
                || current.getOverdue()
                || decisions.state().cluster().getSafeMode()) {
            return;
        }
        Deployments.Deployed deployed = new Deployments(decisions).get(due.getName());
        Schedule schedule = Objects.requireNonNull(deployed.workflow().schedule());
        Starts starts = new Starts(decisions);
        StartRunRequest request =
                StartRunRequest.newBuilder().setWorkflow(deployed.name()).build();
        boolean blocked = blocker(deployed).isPresent();
        boolean makesUp = makesUp(schedule);
        if (blocked && makesUp) {
            decisions.write(current.toBuilder().setOverdue(true));
            return;
        }
        if (schedule.isContinuous()) {
            decisions.write(current.toBuilder().clearNextFireMillis());
        } else {
            planAfter(deployed, Math.max(decisions.now(), due.getNextFireMillis()));
        }
        long fired = schedule.isContinuous()
                ? decisions.now()
                : schedule.last(Instant.ofEpochMilli(due.getNextFireMillis()), Instant.ofEpochMilli(decisions.now()))
                        .toEpochMilli();
        if (makesUp || (!blocked && decisions.now() - due.getNextFireMillis() <= GRACE.toMillis())) {
            try {
                starts.start(
                        Caller.getDefaultInstance(),
                        request,
                        file.get(),
                        RunState.newBuilder().setFireMillis(fired).build());
            } catch (TryAgain busy) {
                // Its time stays due.
                decisions.write(current.toBuilder());
            } catch (Refusal refusal) {
                starts.recordRefusal(deployed, fired, refusal.getMessage());
            }
        }
    }

    /** The run that would keep the schedule from starting another now. */
    Optional<LiveRun> blocker(Deployments.Deployed deployed) {
        Starts starts = new Starts(decisions);
        return starts.inTheWay(deployed, "")
                .filter(run -> starts.earlier(StartRunRequest.newBuilder()
                                .setWorkflow(deployed.name())
                                .build())
                        .isEmpty());
    }

    static boolean makesUp(Schedule schedule) {
        return schedule.missed() == Schedule.Missed.ONCE || schedule.isContinuous();
    }

    /** A continuous workflow goes on after a success alone: a failure would only repeat, and a stop means stop. */
    void runEnded(LiveRun run) {
        new Deployments(decisions).find(run.workflowName()).ifPresent(deployed -> {
            WorkflowState state = decisions.state().workflow(deployed.name());
            decisions.write(state.toBuilder()
                    .clearOverdue()
                    .setLastStatus(state.getLastRunId() == run.id().value() ? run.status() : state.getLastStatus()));
            Schedule schedule = deployed.workflow().schedule();
            if (schedule != null && schedule.isContinuous() && !run.state().hasReset()) {
                if (run.status() == SUCCEEDED && !run.root().getDrained()) {
                    plan(deployed);
                } else {
                    decisions.write(decisions.state().workflow(deployed.name()).toBuilder()
                            .clearNextFireMillis());
                }
            }
        });
    }

    private void planAfter(Deployments.Deployed deployed, long millis) {
        WorkflowState state = decisions.state().workflow(deployed.name());
        Schedule schedule = deployed.workflow().schedule();
        long next = schedule != null && isOn(state, schedule)
                ? schedule.next(Instant.ofEpochMilli(millis))
                        .map(Instant::toEpochMilli)
                        .orElse(0L)
                : 0;
        if (next != state.getNextFireMillis() || state.getOverdue()) {
            decisions.write(state.toBuilder().setNextFireMillis(next).clearOverdue());
        }
    }
}
