package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.access.UserPath;
import dev.pawl.api.Refusal;
import dev.pawl.definition.Schedule;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.RunState;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.TaskState;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides whether a start makes a new run, gives or recovers an old one, or is refused. */
record Starts(DecisionLog decisions) {
    /** The run that a request has already been answered with. */
    Optional<RunId> answered(StartRunRequest request) {
        Optional<RunId> byCall = new AnsweredCalls(decisions).outcome(request.getCall());
        if (byCall.isPresent()) {
            return byCall;
        }
        return known(request)
                .filter(id -> decisions
                        .state()
                        .findRun(id)
                        .filter(run -> recovers(request, run))
                        .isEmpty());
    }

    /** The run that this request recovers, or attaches to, instead of starting one. */
    Optional<LiveRun> earlier(StartRunRequest request) {
        Optional<LiveRun> known = known(request).flatMap(decisions.state()::findRun);
        if (!request.getRequestId().isEmpty()) {
            return known;
        }
        return decisions
                .state()
                .lastRunOf(new State.Instance(request.getWorkflow(), request.getInstance()))
                .filter(last -> last.state().getOnlyTask().isEmpty()
                        || last.state().getOnlyTask().equalsIgnoreCase(request.getOnlyTask()))
                .filter(last ->
                        recovers(request, last) || (request.getRecover() && !request.getFresh() && last.isOpen()));
    }

    RunId start(Caller caller, StartRunRequest request, Optional<NamedFile> file, RunState preset) {
        Optional<RunId> byCall = new AnsweredCalls(decisions).outcome(request.getCall());
        if (byCall.isPresent()) {
            return byCall.get();
        }
        RequestIds repeats = new RequestIds(decisions, request);
        Optional<RunId> answered = answered(request);
        repeats.check(file, answered.isEmpty());
        if (answered.isPresent()) {
            return answered.get();
        }
        checkMode(caller);
        new StartPlans(decisions, caller, file, preset).checkSeen(request);
        Optional<LiveRun> earlier = earlier(request);
        RunId id = earlier.isPresent()
                ? recover(caller, earlier.get(), request, file)
                : create(caller, request, file, preset);
        repeats.remember(id, file);
        new AnsweredCalls(decisions).remember(request.getCall(), id);
        return id;
    }

    RunId reset(Caller caller, ResetSourceRequest request) {
        Optional<RunId> answered =
                decisions.outcomeOf("reset", request.getRequestId(), request).map(RunId::new);
        if (answered.isPresent()) {
            return answered.get();
        }
        checkMode(caller);
        WorkflowDefinition workflow =
                new Deployments(decisions).get(request.getWorkflow()).workflow();
        List<String> sessions = (request.getTask().isEmpty()
                        ? workflow.allTasks()
                        : List.of(Links.named(workflow, request.getTask())))
                .stream()
                        .filter(task -> task.body() instanceof Session session && session.isRealTime())
                        .map(TaskDefinition::path)
                        .toList();
        if (sessions.size() != 1) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    sessions.isEmpty()
                            ? "only a session with a queue or change source has restart state, and "
                                    + request.getWorkflow() + " names none"
                            : "say which session to reset, with --task: " + String.join(", ", sessions));
        }
        StartRunRequest start = StartRunRequest.newBuilder()
                .setWorkflow(request.getWorkflow())
                .setInstance(request.getInstance())
                .setOnlyTask(sessions.get(0))
                .build();
        RunId id = create(
                caller,
                start,
                Optional.empty(),
                RunState.newBuilder()
                        .setReset(SessionWork.newBuilder()
                                .setAction(SessionWork.Action.RESET)
                                .putAllResetTokens(request.getTokensMap()))
                        .build());
        decisions.remember(
                "reset",
                request.getRequestId(),
                id.value(),
                DecisionLog.GENERATED_ID_LIFE,
                List.of(RequestIds.whole(request)));
        return id;
    }

    /** The open run that keeps another of this instance from running. */
    Optional<LiveRun> inTheWay(Deployments.Deployed deployed, String instance) {
        return switch (deployed.workflow().concurrent()) {
            case FALSE -> decisions.state().openRunOf(deployed.name());
            case BY_INSTANCE -> decisions.state().openRunOf(new State.Instance(deployed.name(), instance));
            case TRUE -> Optional.empty();
        };
    }

    void checkMode(Caller caller) {
        if (decisions.state().cluster().getSafeMode() && !caller.getAdministrator()) {
            throw new Refusal(
                    Reason.START_REFUSED,
                    "the cluster is in safe mode, in which only administrators start and recover runs; an"
                            + " administrator ends it with: pawl mode normal");
        }
    }

    /** Records a scheduled start that was refused as a run that failed, so that people see it and are told. */
    void recordRefusal(Deployments.Deployed deployed, long fireMillis, String why) {
        RunState.Builder state =
                identify(new RunInputs(decisions, deployed, false).defaults().setFireMillis(fireMillis), deployed, "");
        RunAdvance.take(decisions, open(state.setSuperseded(true)), advance -> {
            TaskDefinition root = advance.task(LiveRun.ROOT);
            advance.conclude(
                    root,
                    advance.edit(root).setStartMillis(decisions.now()),
                    FAILED,
                    "its schedule could not start it: " + why);
            new RunEnding(advance).close(false);
        });
    }

    private Optional<RunId> known(StartRunRequest request) {
        return new RequestIds(decisions, request).known();
    }

    private boolean wantsRecovery(StartRunRequest request) {
        boolean whole = request.getFromTask().isEmpty() && request.getOnlyTask().isEmpty();
        return !request.getFresh()
                && request.getRerunOf() == 0
                && (request.getRecover()
                        || (whole
                                && new Deployments(decisions)
                                        .find(request.getWorkflow())
                                        .filter(deployed ->
                                                deployed.workflow().recovery().recoverOnStart())
                                        .isPresent()));
    }

    private boolean recovers(StartRunRequest request, LiveRun run) {
        return !run.state().getClosed() && StatusGroups.isUnsuccessful(run.status()) && wantsRecovery(request);
    }

    private RunId recover(Caller caller, LiveRun run, StartRunRequest request, Optional<NamedFile> file) {
        if (recovers(request, run)) {
            checkKept(run, request);
            RecoverRunRequest recovery = RecoverRunRequest.newBuilder()
                    .setTask(request.getOnlyTask())
                    .putAllParameters(request.getParametersMap())
                    .setForce(request.getForce())
                    .build();
            new ManualRecovery(decisions, caller, run, recovery, file).carryOut();
        }
        return run.id();
    }

    /** A recovery cannot change where its run began, nor whom it runs as. */
    private void checkKept(LiveRun run, StartRunRequest request) {
        Services services = decisions.settings().services();
        if (!request.getService().isEmpty()
                && !services.chosen(request.getService()).equals(run.state().getService())) {
            throw new Refusal(
                    Reason.START_REFUSED,
                    "this start would recover run " + run.id() + ", which belongs to the service "
                            + services.name(run.state().getService())
                            + "; recover it there, or start a new run with --fresh");
        }
        boolean sameStart = request.getFromTask().isEmpty()
                || run.tasks().stream()
                        .anyMatch(task -> task.getEntry() && task.getPath().equalsIgnoreCase(request.getFromTask()));
        boolean sameUser = request.getOsProfile().isEmpty()
                || List.of(run.state().getOsProfile(), run.state().getOsUser()).contains(request.getOsProfile());
        boolean sameDate = request.getRunDate().isEmpty()
                || RunDates.parse(request.getRunDate()).equals(RunDates.of(run));
        if (!sameStart || !sameUser || !sameDate) {
            String option = !sameDate
                    ? "--date " + request.getRunDate()
                    : sameStart ? "--os-profile " + request.getOsProfile() : "--from " + request.getFromTask();
            throw new Refusal(
                    Reason.START_REFUSED,
                    "this start would recover run " + run.id() + ", which was not started with " + option
                            + "; leave that out, or start a new run with --fresh");
        }
    }

    /** @param preset what a reset, a schedule, a call, a backfill or a rerun gives the run */
    RunId create(Caller caller, StartRunRequest request, Optional<NamedFile> file, RunState preset) {
        boolean reset = preset.hasReset();
        Deployments.Deployed deployed = new Deployments(decisions).get(request.getWorkflow());
        State.Instance instance = new State.Instance(deployed.name(), request.getInstance());
        EngineLimits.check("an instance name", instance.name(), EngineLimits.NAME_LENGTH);
        if (!reset) {
            checkWorkflow(deployed);
        }
        if (decisions.state().openRuns() >= EngineLimits.OPEN_RUNS) {
            throw new Refusal(
                    Reason.LIMIT_EXCEEDED,
                    EngineLimits.OPEN_RUNS + " runs are open, which is the limit; end some first");
        }
        Optional<LiveRun> inTheWay = inTheWay(deployed, instance.name())
                .or(() -> !reset ? Optional.empty() : decisions.state().openRunOf(instance));
        Optional<LiveRun> givenUp = inTheWay.filter(other -> request.getFresh() && other.status() == SUSPENDED);
        if (inTheWay.isPresent() && givenUp.isEmpty()) {
            throw refusalBy(inTheWay.get(), deployed);
        }
        RunState.Builder state = identify(
                        new RunInputs(decisions, deployed, caller)
                                .forStart(
                                        instance.name(),
                                        request.getParametersMap(),
                                        file,
                                        request.hasParameterFile(),
                                        onService(preset, request.getService())),
                        deployed,
                        instance.name())
                .setStartedBy(caller.getUser())
                .setOsProfile(request.getOsProfile())
                .setOsUser(new Rights(caller, deployed.folder()).osUserFor(request.getOsProfile()));
        if (!request.getRunDate().isEmpty()) {
            state.setRunDate(RunDates.parse(request.getRunDate()).toString());
        }
        boolean late = (!request.getRunDate().isEmpty() || request.getRerunOf() != 0)
                && state.getCallerRun() == 0
                && new RunDates(decisions).hasSucceededAfter(instance, LocalDate.parse(state.getRunDate()));
        if (late
                && !state.getLeavesMarks()
                && deployed.workflow().variables().stream().anyMatch(Variable::persistent)) {
            state.addWarnings("a later day has succeeded, so this run saves no persistent variable");
        }
        state.setLeavesMarks(late || state.getLeavesMarks());
        decisions.memory().checkRoomFor(deployed.workflow(), state);
        PartialStart part = new PartialStart(deployed.workflow(), request);
        if (!reset) {
            clearTheWay(deployed, request, state, part, givenUp);
        }
        // A run of one task is a mend made beside the last run, which stays the one to recover.
        if (request.getOnlyTask().isEmpty()) {
            decisions
                    .state()
                    .lastRunOf(instance)
                    .ifPresent(last -> decisions.write(last.state().toBuilder().setSuperseded(true)));
        } else {
            state.setSuperseded(decisions.state().lastRunOf(instance).isPresent())
                    .setOnlyTask(Links.named(deployed.workflow(), request.getOnlyTask())
                            .path());
        }
        Duration deadline = deployed.workflow().deadline();
        state.setDeadlineMillis(deadline == null ? 0 : decisions.now() + deadline.toMillis());
        LiveRun run = open(state.setFromTask(request.getFromTask()));
        new RunDates(decisions).began(run);
        RunAdvance.take(decisions, run, advance -> {
            part.leaveOutTheRest(advance);
            advance.begin(advance.task(LiveRun.ROOT));
        });
        return run.id();
    }

    RunState onService(RunState preset, String asked) {
        return asked.isEmpty()
                ? preset
                : preset.toBuilder()
                        .setService(decisions.settings().services().chosen(asked))
                        .build();
    }

    /** Refuses a workflow that cannot run as it is deployed. */
    void checkWorkflow(Deployments.Deployed deployed) {
        decisions.verdicts().check(deployed);
        new Pools(decisions).unknownIn(deployed.workflow()).stream().findFirst().ifPresent(task -> {
            throw new Refusal(Reason.START_REFUSED, task.place() + ": " + Pools.missing(task.pool()));
        });
    }

    /** Refuses a start that would repeat or skip rows, or gives up the runs that it was told to. */
    private void clearTheWay(
            Deployments.Deployed deployed,
            StartRunRequest request,
            RunState.Builder state,
            PartialStart part,
            Optional<LiveRun> suspended) {
        List<LiveRun> halfLoaded =
                decisions.state().halfLoadedRunsOf(new State.Instance(deployed.name(), request.getInstance())).stream()
                        .filter(other -> !StatusGroups.isActive(other.root().getStatus()))
                        .toList();
        MarkChecks marks =
                new MarkChecks(decisions, deployed, state, decisions.outlines().marks(deployed.workflow()));
        if (!request.getForce() && !request.getFresh()) {
            halfLoaded.forEach(other -> checkNoRowsTwice(other, new LiveRun(state.build()), deployed.workflow(), part));
        }
        if (!request.getForce()) {
            marks.againstStart(part, request.getFresh()).ifPresent(why -> {
                throw new Refusal(Reason.START_REFUSED, why);
            });
        }
        if (request.getFresh()) {
            Stream.of(suspended.stream(), halfLoaded.stream(), marks.runsApart())
                    .flatMap(runs -> runs)
                    .distinct()
                    .toList()
                    .forEach(other -> RunEnding.discardWithCalled(decisions, other));
        }
    }

    private RunState.Builder identify(RunState.Builder state, Deployments.Deployed deployed, String instance) {
        ZoneId zone = zoneOf(deployed);
        if (state.getRunDate().isEmpty()) {
            state.setRunDate(RunDates.dayOf(state.getFireMillis() != 0 ? state.getFireMillis() : decisions.now(), zone)
                    .toString());
        }
        return state.setFolder(deployed.folder())
                .setOsUser(deployed.folder().getOsUser())
                .setWorkflow(deployed.workflow().name())
                .setInstance(instance)
                .setOverlaps(deployed.workflow().concurrent() == WorkflowDefinition.Concurrency.TRUE)
                .setZone(zone.getId());
    }

    ZoneId zoneOf(Deployments.Deployed deployed) {
        Schedule schedule = deployed.workflow().schedule();
        return schedule == null ? decisions.settings().zone() : schedule.zone();
    }

    private LiveRun open(RunState.Builder state) {
        decisions.write(state.setId(decisions.nextRunId().value()));
        LiveRun run = decisions.state().run(new RunId(state.getId()));
        decisions.write(decisions.state().workflow(run.workflowName()).toBuilder()
                .setLastRunId(run.id().value())
                .clearLastStatus());
        return run;
    }

    private void checkNoRowsTwice(LiveRun earlier, LiveRun next, WorkflowDefinition workflow, PartialStart part) {
        List<TaskDefinition> tasks = workflow.allTasks().stream()
                .filter(task -> part.includes(task.path()))
                .toList();
        RunScope scope = new RunScope(next, workflow, next.root(), decisions.now());
        for (TaskState task : earlier.tasksInMemory()) {
            List<String> twice = task.getHalfLoadedCount() == 0 || !part.includes(task.getPath())
                    ? List.of()
                    : TaskWork.notTruncatedBy(tasks, task.getHalfLoadedList(), scope);
            Optional<TaskDefinition> own = workflow.task(task.getPath())
                    .filter(same -> !workflow.around(same.path()).stream()
                            .allMatch(around -> around.body().bound().isEmpty()));
            if (!twice.isEmpty() && own.isPresent()) {
                // Its targets' names have an item or an argument in them. With the same one it empties them again.
                twice = TaskWork.notTruncatedBy(
                        List.of(own.get()), twice, new RunScope(earlier, workflow, task, decisions.now()));
            }
            if (!twice.isEmpty()) {
                throw new Refusal(
                        Reason.START_REFUSED,
                        "run " + earlier.id() + " has left " + String.join(", ", twice)
                                + " half loaded (task " + task.getPath()
                                + "), and a new run would add those rows again. Finish it (pawl recover "
                                + earlier.id() + ", or start with --recover), or give it up (pawl discard "
                                + earlier.id() + ", or start with --fresh)");
            }
        }
    }

    private static Refusal refusalBy(LiveRun other, Deployments.Deployed deployed) {
        String next = other.status() == SUSPENDED
                ? "recover it (pawl recover " + other.id() + "), or give it up (pawl discard " + other.id() + ")"
                : "wait for it (pawl wait " + other.id() + "), or end it (pawl stop " + other.id() + ")";
        String status = other.status() == TERMINATED
                ? "still finishing a task"
                : other.status().name();
        return new Refusal(
                Reason.START_REFUSED,
                deployed.name() + " cannot start while its run " + other.id() + " is " + status + " (concurrent: "
                        + deployed.workflow().concurrent().key() + "); " + next);
    }

    /**
     * The parameter file that must be read before this start. A retried call needs none, a request id that is sent
     * again only the one that it names, and a recovery does not read the workflow's own again.
     */
    Optional<UserPath> parameterFile(Caller caller, StartRunRequest request) {
        if (new AnsweredCalls(decisions).outcome(request.getCall()).isPresent()
                || (answered(request).isPresent()
                        && (!request.hasParameterFile()
                                || new Deployments(decisions)
                                        .find(request.getWorkflow())
                                        .isEmpty()))) {
            return Optional.empty();
        }
        Deployments.Deployed deployed = new Deployments(decisions).get(request.getWorkflow());
        return Optional.of(request.getParameterFile().getPath())
                .filter(path -> request.hasParameterFile())
                .or(() -> Optional.ofNullable(deployed.workflow().parameterFile())
                        .filter(path -> earlier(request).isEmpty()))
                .map(path -> parameterFile(
                        caller, deployed.folder(), request.getService(), path, request.hasParameterFile()));
    }

    UserPath parameterFile(Caller caller, FolderState folder, String service, String path, boolean chosen) {
        return decisions
                .bounds()
                .path(
                        folder,
                        folder.getOsUser(),
                        decisions.settings().services().expand(service, path),
                        chosen && !new Rights(caller, folder).mayDeploy());
    }
}
