package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.RUNNING;

import dev.pawl.access.UserPath;
import dev.pawl.api.Refusal;
import dev.pawl.api.WorkflowNames;
import dev.pawl.definition.Body;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.DueCall;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Starts and recovers the runs that calls wait for, with the rights of whoever deployed the caller. */
record CallStarts(DecisionLog decisions) {
    private static final int MOST_NESTED = 20;

    List<DueStart> due() {
        List<DueStart> due = new ArrayList<>();
        for (TaskKey key : decisions.state().obligations().dueCalls()) {
            TaskState call = decisions.state().run(key.runId()).task(key.path());
            if (inTheWay(call).isEmpty()) {
                Optional<UserPath> file = callee(call)
                        .filter(deployed -> call.getCalledRun() == 0)
                        .flatMap(deployed -> Optional.ofNullable(
                                        deployed.workflow().parameterFile())
                                .map(path -> decisions
                                        .bounds()
                                        .path(
                                                deployed.folder(),
                                                deployed.folder().getOsUser(),
                                                decisions
                                                        .settings()
                                                        .services()
                                                        .expand(
                                                                decisions
                                                                        .state()
                                                                        .run(key.runId())
                                                                        .state()
                                                                        .getService(),
                                                                path),
                                                false)));
                due.add(new DueStart(key, file, read -> start(call, read)));
            }
        }
        return due;
    }

    /** The open run that the call's must wait for. */
    Optional<LiveRun> inTheWay(TaskState call) {
        return callee(call)
                .flatMap(deployed -> new Starts(decisions)
                        .inTheWay(deployed, call.getWait().getCall().getInstance()))
                .filter(other -> other.id().value() != call.getCalledRun()
                        && callers(call).noneMatch(caller -> caller == other));
    }

    private Optional<Deployments.Deployed> callee(TaskState call) {
        return new Deployments(decisions).find(call.getWait().getCall().getWorkflow());
    }

    private Stream<LiveRun> callers(TaskState call) {
        return Stream.iterate(
                        decisions.state().findRun(new RunId(call.getRunId())),
                        Optional::isPresent,
                        run -> decisions
                                .state()
                                .findRun(new RunId(run.orElseThrow().state().getCallerRun())))
                .map(Optional::orElseThrow);
    }

    private void start(TaskState call, Supplier<Optional<NamedFile>> file) {
        LiveRun run = decisions.state().findRun(new RunId(call.getRunId())).orElse(null);
        if (run == null
                || run.state().getHeld()
                || !run.task(call.getPath()).equals(call)
                || inTheWay(call).isPresent()) {
            return;
        }
        // The call must know its run before it hears how that ended.
        decisions.advance(() -> {
            try {
                RunId called = call.getCalledRun() == 0 ? create(run, call, file.get()) : recover(run, call);
                decisions.write(call.toBuilder()
                        .setStatus(RUNNING)
                        .clearWait()
                        .setCalledRun(called.value())
                        .clearCalledStatus()
                        .clearForce()
                        .clearArguments()
                        .addAllArguments(call.getWait().getCall().getArgumentsList()));
            } catch (TryAgain busy) {
                return;
            } catch (Refusal refusal) {
                RunAdvance.take(
                        decisions,
                        run,
                        advance -> advance.finish(
                                advance.task(call.getPath()), call.toBuilder(), FAILED, refusal.getMessage()));
            }
        });
    }

    private RunId create(LiveRun run, TaskState call, Optional<NamedFile> file) {
        DueCall due = call.getWait().getCall();
        Deployments.Deployed deployed = new Deployments(decisions).get(due.getWorkflow());
        if (callers(call).anyMatch(caller -> caller.workflowName().equals(deployed.name()))
                || callers(call).count() >= MOST_NESTED) {
            throw new Refusal(
                    Reason.START_REFUSED,
                    "the calls that lead to " + deployed.name() + " form a cycle, or nest deeper than the limit of "
                            + MOST_NESTED);
        }
        WorkflowDefinition workflow = decisions.workflow(run);
        TaskDefinition task = workflow.task(call.getPath()).orElseThrow();
        deployed.workflow().faultsOf(task.body(Body.Call.class).orElseThrow()).stream()
                .findFirst()
                .ifPresent(fault -> {
                    throw new Refusal(Reason.BAD_REQUEST, fault);
                });
        RunState caller = run.state();
        boolean sameFolder =
                deployed.folder().getName().equals(caller.getFolder().getName());
        RunState.Builder preset = RunState.newBuilder()
                .addAllParameters(arguments(run, due, due.getArgumentsList()))
                .setInstanceConfined(due.getInstanceConfined()
                        || (!isTrusted(run, due) && !due.getInstance().isEmpty()))
                .setRunDate(RunDates.of(run).toString())
                .setFireMillis(caller.getFireMillis())
                .setCallerRun(run.id().value())
                .setCallerTask(call.getPath())
                .setBackfill(caller.getBackfill())
                .setService(caller.getService())
                .setLeavesMarks(caller.getLeavesMarks())
                .addAllPools(Pools.of(run, workflow, task));
        StartRunRequest request = StartRunRequest.newBuilder()
                .setWorkflow(deployed.name())
                .setInstance(due.getInstance())
                .setOsProfile(sameFolder ? caller.getOsProfile() : "")
                .setForce(new Backfills(decisions).isForced(caller.getBackfill()))
                .build();
        return new Starts(decisions).create(Rights.ofEngine(caller), request, file, preset.build());
    }

    private RunId recover(LiveRun run, TaskState call) {
        LiveRun called = CallTasks.calledBy(decisions, call)
                .orElseThrow(() -> new Refusal(
                        Reason.WRONG_STATE,
                        "run " + call.getCalledRun()
                                + ", which it started, was discarded; --restart-task starts another"));
        if (!StatusGroups.isActive(called.root().getStatus())) {
            RecoverRunRequest.Builder request = RecoverRunRequest.newBuilder().setForce(call.getForce());
            DueCall due = call.getWait().getCall();
            List<Binding> changed = due.getArgumentsList().stream()
                    .filter(each -> !call.getArgumentsList().contains(each))
                    .toList();
            new ManualRecovery(
                            decisions,
                            Rights.ofEngine(run.state()),
                            called,
                            (call.hasRejectLimit() ? request.setRejectLimit(call.getRejectLimit()) : request).build(),
                            Optional.empty(),
                            arguments(run, due, changed))
                    .carryOut();
        }
        return called.id();
    }

    /** Whoever may only start a workflow can lead its paths no further by calling it. */
    private List<Binding> arguments(LiveRun run, DueCall due, List<Binding> values) {
        return values.stream()
                .map(each -> each.toBuilder()
                        .setConfined(each.getConfined() || !isTrusted(run, due))
                        .build())
                .toList();
    }

    private static boolean isTrusted(LiveRun run, DueCall due) {
        String folder = WorkflowNames.folderOf(due.getWorkflow());
        return run.state().getFolder().getName().equals(folder)
                || run.state().getFolder().getTrustedInList().contains(folder);
    }
}
