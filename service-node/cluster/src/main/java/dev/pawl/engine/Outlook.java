package dev.pawl.engine;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.pawl.api.UsersText;
import dev.pawl.definition.Link;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.engine.Planner.Step;
import dev.pawl.expression.Expression;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.RecoveryPlan.Action;
import dev.pawl.v1.Status;
import dev.pawl.wire.TaskState;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which tasks a recovered run comes by if every task that it runs succeeds. A plan alone only says which may run. */
final class Outlook {
    private enum Chance {
        NONE,
        SOME,
        CERTAIN
    }

    /** @param why it is not certain */
    private record Way(Chance chance, String why) {
        static final Way OPEN = new Way(Chance.CERTAIN, "");
        static final Comparator<Way> BY_CHANCE = Comparator.comparing(Way::chance);

        Way and(Way other) {
            return other.chance().compareTo(chance) < 0 ? other : this;
        }
    }

    private final LiveRun run;
    private final Map<String, Step> plan;
    private final Map<String, Way> ways = new HashMap<>(Map.of(LiveRun.ROOT, Way.OPEN));

    /** @param plan with each scope before its tasks */
    Outlook(LiveRun run, Map<String, Step> plan) {
        this.run = run;
        this.plan = plan;
        plan.values().forEach(this::enter);
    }

    RecoveryPlan.Step.Builder applyTo(RecoveryPlan.Step.Builder step) {
        Way way = wayTo(step.getPath());
        if (step.getAction() != Action.RESET && step.getAction() != Action.RESUME) {
            return step;
        }
        if (way.chance() == Chance.NONE
                || Objects.requireNonNull(plan.get(step.getPath())).task().disabled()) {
            return step.setAction(Action.PASS)
                    .clearKeepsSpool()
                    .setReason(way.chance() == Chance.NONE ? way.why() : "it is disabled");
        }
        return way.chance() == Chance.CERTAIN ? step : step.setReason(step.getReason() + "; " + way.why());
    }

    private void enter(Step step) {
        TaskDefinition scope = step.task();
        List<TaskList> lists = scope.body().children();
        for (int at = 0; at < lists.size(); at++) {
            walk(scope.path(), lists.get(at), wayTo(scope.path()).and(into(step, at)));
        }
    }

    /** @param list 1 for a try's catch */
    private Way into(Step step, int list) {
        String scope = step.task().path();
        if (step.task().disabled()) {
            return new Way(Chance.NONE, scope + " is disabled");
        }
        int current = step.action() == Action.KEEP && run.task(scope).getCatching() ? 1 : 0;
        return list == current ? Way.OPEN : new Way(Chance.NONE, "it runs only if a task in " + scope + " fails");
    }

    private void walk(String scope, TaskList list, Way in) {
        Multiset<String> arrived = HashMultiset.create();
        Deque<TaskDefinition> next = list.all().stream()
                .filter(task -> task.after().isEmpty())
                .collect(Collectors.toCollection(ArrayDeque::new));
        while (!next.isEmpty()) {
            TaskDefinition task = next.remove();
            TaskState state = run.task(task.path());
            Stream<Way> links = task.after().stream().map(link -> along(scope, link));
            Way linked = (task.join() == TaskDefinition.Join.ALL ? links.min(Way.BY_CHANCE) : links.max(Way.BY_CHANCE))
                    .orElse(Way.OPEN);
            ways.put(
                    task.path(),
                    StatusGroups.isActive(state.getStatus()) ? Way.OPEN : state.getEntry() ? in : in.and(linked));
            list.outgoing(task.name()).stream()
                    .flatMap(link -> list.find(link.to()).stream())
                    .filter(after ->
                            arrived.add(after.name(), 1) + 1 == after.after().size())
                    .forEach(next::add);
        }
    }

    private Way along(String scope, Link link) {
        String from = RunAdvance.pathIn(scope, link.from());
        Step step = Objects.requireNonNull(plan.get(from));
        TaskState state = run.task(from);
        if (state.getLeftOut()) {
            return new Way(Chance.NONE, "it comes after " + from + ", which the run left out");
        }
        boolean runsAgain = step.action() != Action.KEEP
                && !state.getWithheld()
                && !(state.getStatus() == Status.SUCCEEDED && step.action() == Action.RESUME);
        if (state.getDecided() && !runsAgain && !step.anew() && !step.afresh() && step.action() != Action.SKIP) {
            return wayTo(from)
                    .and(
                            state.getTakenList().contains(RunAdvance.pathIn(scope, link.to()))
                                    ? Way.OPEN
                                    : new Way(Chance.NONE, "the link from " + from + " was not taken"));
        }
        boolean fails = step.action() == Action.FAIL
                || (step.action() == Action.KEEP && StatusGroups.isUnsuccessful(state.getStatus()));
        if (link.status() != Link.Outcome.ANY && (link.status() == Link.Outcome.FAILED) != fails) {
            return new Way(Chance.NONE, "it runs only if " + from + (fails ? " succeeds" : " fails"));
        }
        Expression when = link.when();
        return wayTo(from)
                .and(
                        when == null
                                ? Way.OPEN
                                : new Way(
                                        Chance.SOME,
                                        "it runs only if "
                                                + Ascii.truncate(UsersText.oneLine(when.text()), 200, "...")));
    }

    private Way wayTo(String path) {
        return ways.getOrDefault(path, Way.OPEN);
    }
}
