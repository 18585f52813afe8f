package dev.pawl.engine;

import dev.pawl.definition.Body;
import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.engine.HighWaterMarks.Mark;
import dev.pawl.engine.Planner.Step;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.Status;
import dev.pawl.wire.RunStateOrBuilder;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Why a start or a recovery would repeat or skip rows by a high-water mark. */
final class MarkChecks {
    private final DecisionLog decisions;
    private final HighWaterMarks marks;
    private final String workflow;
    private final RunStateOrBuilder next;
    private final List<MarkStanding> others;

    /** @param next the run as it would be; a new one has no number yet */
    MarkChecks(DecisionLog decisions, Deployments.Deployed deployed, RunStateOrBuilder next, HighWaterMarks marks) {
        this.decisions = decisions;
        this.next = next;
        this.workflow = deployed.name();
        this.marks = marks;
        others = marks.all().isEmpty() || next.getLeavesMarks()
                ? List.of()
                : decisions.state().unclosedRunsOf(new State.Instance(deployed.name(), next.getInstance())).stream()
                        .filter(run -> run.id().value() != next.getId()
                                && !run.state().hasReset()
                                && !run.state().getLeavesMarks())
                        .map(run -> new MarkStanding(decisions, run))
                        .toList();
    }

    /** The task begins, so what the instance's other runs have left in its targets is no longer theirs. */
    static void noteStaging(RunAdvance advance, TaskDefinition task) {
        DecisionLog decisions = advance.decisions();
        for (String mark : decisions.outlines().marks(advance.written()).stagedBy(task)) {
            for (LiveRun run : decisions.state().unclosedRunsOf(State.Instance.of(advance.run()))) {
                boolean noted = run.state().containsRestaged(mark);
                if (run == advance.run() && noted) {
                    decisions.write(run.state().toBuilder().removeRestaged(mark));
                } else if (run != advance.run() && !noted && mayHaveSucceeded(run, task)) {
                    decisions.write(run.state().toBuilder()
                            .putRestaged(mark, advance.run().id().value()));
                }
            }
        }
    }

    /** To find out of a shelved run would take its file, at every start. A note only counts for tasks that are done. */
    private static boolean mayHaveSucceeded(LiveRun run, TaskDefinition task) {
        return run.shelved().isPresent() || run.task(task.path()).getStatus() == Status.SUCCEEDED;
    }

    /** The instance's runs that have left a mark apart from its load. */
    Stream<LiveRun> runsApart() {
        return others.stream().filter(other -> !other.apart().isEmpty()).map(MarkStanding::run);
    }

    /** @param fresh the start gives up the runs that have left a mark apart */
    Optional<String> againstStart(PartialStart part, boolean fresh) {
        Predicate<TaskDefinition> included = task -> part.includes(task.path());
        List<Mark> used =
                marks.all().stream().filter(mark -> !isGiven(next, mark.name())).toList();
        if (next.getLeavesMarks()) {
            return first(used.stream().map(this::standsStill));
        }
        return (fresh ? Optional.<String>empty() : leftApart(used, included))
                .or(() -> first(used.stream()
                        .filter(mark -> any(mark.exclusive(), included))
                        .map(this::usedMeanwhile)))
                .or(() -> first(used.stream().map(mark -> movedWithoutItsLoad(mark, included))));
    }

    Optional<String> againstRecovery(LiveRun run, Map<String, Step> plan) {
        if (marks.all().isEmpty() || next.getLeavesMarks()) {
            return Optional.empty();
        }
        MarkStanding own = new MarkStanding(decisions, run);
        Predicate<TaskDefinition> runs = task -> {
            Step step = Objects.requireNonNull(plan.get(task.path()));
            return (step.action() == Action.RESET || step.action() == Action.RESUME)
                    && (step.afresh() || own.isOwed(task))
                    && !own.isLeftOut(task)
                    && !Planner.isTidyingUp(run.task(task.path()));
        };
        Predicate<TaskDefinition> spooled =
                task -> Objects.requireNonNull(plan.get(task.path())).action() == Action.RESUME
                        && Planner.keepsSpool(task, run.task(task.path()));
        List<Mark> used = marks.all().stream()
                .filter(mark -> !isGiven(run.state(), mark.name())
                        && (!isGiven(next, mark.name()) || any(mark.adders(), spooled)))
                .toList();
        List<Mark> loadedBy = used.stream()
                .filter(mark -> any(mark.adders(), runs)
                        && own.mark(mark.name()).filter(own::hasClaimed).isEmpty())
                .toList();
        return first(loadedBy.stream().map(mark -> overtaken(mark, own, runs)))
                .or(() -> leftApart(loadedBy, runs))
                .or(() -> first(loadedBy.stream().map(this::usedMeanwhile)))
                .or(() -> first(used.stream().map(mark -> emptiedByRestart(mark, own, plan))))
                .or(() -> first(used.stream().map(mark -> movedByRestart(mark, own, plan))));
    }

    /** A backfill's runs all start with the saved value. */
    private Optional<String> standsStill(Mark mark) {
        return marks.tasks(mark.adders())
                .filter(task -> !mark.readers().isEmpty())
                .findFirst()
                .map(task -> task.path() + " adds rows by $$" + mark.name() + " of " + workflow
                        + ", which neither a backfill nor a run for an earlier day moves, so later runs would add them"
                        + " again. Choose the rows by $RunDate"
                        + (next.getCallerRun() == 0
                                ? " and give the variable a value (--param " + mark.name() + "=VALUE)"
                                : "")
                        + ", or accept it with --force");
    }

    private Optional<String> leftApart(List<Mark> used, Predicate<TaskDefinition> runs) {
        for (MarkStanding other : used.isEmpty() ? List.<MarkStanding>of() : others) {
            for (MarkStanding.Apart apart : other.apart()) {
                if (used.stream()
                        .anyMatch(mark ->
                                mark.name().equalsIgnoreCase(apart.mark().name())
                                        && any(apart.ahead() ? mark.users() : mark.adders(), runs))) {
                    return Optional.of(other.explain(apart));
                }
            }
        }
        return Optional.empty();
    }

    private Optional<String> usedMeanwhile(Mark mark) {
        return others.stream()
                .filter(other -> StatusGroups.isActive(other.run().root().getStatus())
                        && other.given(mark.name()).isEmpty()
                        && other.mark(mark.name())
                                .filter(its -> !other.hasClaimed(its))
                                .flatMap(its -> other.first(its.exclusive(), task -> !other.isLeftOut(task)))
                                .isPresent())
                .findFirst()
                .map(other -> "run " + other.run().id() + " is loading by $$" + mark.name()
                        + ", and two runs at once would repeat or skip rows. Wait for it (pawl wait "
                        + other.run().id() + "), or give each run an --instance, which has a mark of its own");
    }

    /** A start of a part of the workflow. An assign task may finish what a run that is still kept has loaded. */
    private Optional<String> movedWithoutItsLoad(Mark mark, Predicate<TaskDefinition> included) {
        if (mark.counter() || !any(mark.setters(), included)) {
            return Optional.empty();
        }
        boolean onlyAssigns = !any(mark.setters(), included.and(task -> task.kind() == Body.Kind.SESSION));
        Predicate<TaskDefinition> doneBefore = task ->
                onlyAssigns && others.stream().anyMatch(other -> other.isInStep(mark.name()) && other.isDone(task));
        Optional<String> feeder = mark.feeders().entrySet().stream()
                .filter(each -> !isGiven(next, each.getKey()) && !any(each.getValue(), included))
                .map(each -> "the task that sets $$" + each.getKey() + ", on which it depends")
                .findFirst();
        return feeder.or(() -> marks.tasks(mark.users())
                        .filter(task -> task.kind() == Body.Kind.SESSION)
                        .filter(included.or(doneBefore).negate())
                        .map(task -> task.path() + ", which loads by it")
                        .findFirst())
                .map(missing -> "this start would move $$" + mark.name() + ", but leaves out " + missing
                        + ", so later runs would skip or repeat rows. Start earlier, or give the mark a value for"
                        + " this run (--param " + mark.name() + "=VALUE), or accept it with --force");
    }

    private Optional<String> overtaken(Mark mark, MarkStanding own, Predicate<TaskDefinition> runs) {
        String way = ". Give it up (pawl discard " + own.run().id() + "), or accept that with --force";
        if (!own.isInStep(mark.name())) {
            return Optional.of("$$" + mark.name() + " has been set to "
                    + own.saved(mark.name()).orElseThrow().getText()
                    + " since the run read it, so it would add rows that another run has loaded or will load" + way);
        }
        return Optional.ofNullable(own.run().state().getRestagedMap().get(mark.name()))
                .flatMap(other -> marks.tasks(mark.stagers())
                        .filter(task -> own.isDone(task) && !runs.test(task))
                        .findFirst()
                        .map(task -> "run " + other + " has since run " + task.path() + " again, so what that left for"
                                + " later tasks no longer goes with this run's $$" + mark.name()
                                + ". Run it again too (--restart-task " + task.path() + "), or give the run up (pawl"
                                + " discard " + own.run().id() + ")"));
    }

    private Optional<String> emptiedByRestart(Mark mark, MarkStanding own, Map<String, Step> plan) {
        return marks.tasks(mark.setters())
                .filter(task -> Objects.requireNonNull(plan.get(task.path())).afresh()
                        && !mark.counter()
                        && own.isDone(task)
                        && own.hasAddedBy(mark.name())
                        && task.body() instanceof Session session
                        && session.targets().stream().anyMatch(Target::isReplaced))
                .findFirst()
                .map(task -> task.path() + " would start again after the $$" + mark.name()
                        + " that it set, since rows were added by that, and would replace a target with fewer rows."
                        + " Remove the added rows and give the earlier value (--param " + mark.name()
                        + "=VALUE), or accept it with --force");
    }

    /** A session that is run again may compute a later mark, which a session that has its rows would not follow. */
    private Optional<String> movedByRestart(Mark mark, MarkStanding own, Map<String, Step> plan) {
        BitSet computing = (BitSet) mark.setters().clone();
        mark.feeders().values().forEach(computing::or);
        Function<TaskDefinition, Step> step = task -> Objects.requireNonNull(plan.get(task.path()));
        Optional<TaskDefinition> restarted = marks.tasks(computing)
                .filter(task -> !mark.counter()
                        && task.kind() == Body.Kind.SESSION
                        && step.apply(task).afresh())
                .findFirst();
        return restarted.flatMap(first -> marks.tasks(mark.needers())
                .filter(task -> task.kind() == Body.Kind.SESSION
                        && marks.tasks().indexOf(task) > marks.tasks().indexOf(first)
                        && step.apply(task).action() == Action.KEEP
                        && (own.isDone(task)
                                || Planner.keepsSpool(task, own.run().task(task.path()))))
                .findFirst()
                .map(task -> first.path() + " would compute $$" + mark.name() + " anew, while " + task.path()
                        + " keeps the rows that it read, so those that have come since would be skipped. Restart "
                        + task.path() + " too, having removed its rows, or accept it with --force"));
    }

    private boolean any(BitSet tasks, Predicate<TaskDefinition> test) {
        return marks.tasks(tasks).anyMatch(test);
    }

    private static boolean isGiven(RunStateOrBuilder run, String name) {
        return run.getGivenList().stream().anyMatch(each -> each.getName().equalsIgnoreCase(name));
    }

    private static Optional<String> first(Stream<Optional<String>> reasons) {
        return reasons.flatMap(Optional::stream).findFirst();
    }
}
