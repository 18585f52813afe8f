package dev.pawl.definition;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which variables each use of a worklet, and each iteration of a loop, has to itself: those that the worklet declares
 * or the loop assigns, unless something around it reads them. A persistent variable is always the run's.
 */
public final class OwnVariables {
    private final WorkflowDefinition workflow;
    private final Map<String, Map<String, Variable>> byScope = new HashMap<>();
    private final Set<String> assignedByTheRun = new HashSet<>();

    public OwnVariables(WorkflowDefinition workflow) {
        this.workflow = workflow;
        VariableUses text = new VariableUses(workflow);
        List<TaskDefinition> tasks = workflow.variables().isEmpty() ? List.of() : text.tasks();
        ListMultimap<String, TaskDefinition> declarers = ArrayListMultimap.create();
        tasks.forEach(task -> task.body(Body.Worklet.class)
                .ifPresent(worklet -> worklet.variables().forEach(variable -> declarers.put(nameOf(variable), task))));
        if (declarers.isEmpty() && !workflow.hasLoops()) {
            return;
        }
        ListMultimap<String, String> readers = ArrayListMultimap.create();
        ListMultimap<String, String> setters = ArrayListMultimap.create();
        text.inNotifications().forEach(name -> readers.put(name, ""));
        for (TaskDefinition task : tasks) {
            text.assignments(task).forEach(each -> setters.put(each.variable(), task.path()));
            text.reads(task).stream()
                    .filter(name -> !Races.onlyAdds(task, name))
                    .forEach(name -> readers.put(name, task.path()));
            task.after().forEach(link -> text.reads(task, link).forEach(name -> readers.put(name, task.path())));
        }
        for (Variable variable : workflow.variables()) {
            if (!variable.persistent()) {
                share(
                        variable,
                        declarers.get(variable.name()),
                        setters.get(variable.name()),
                        readers.get(variable.name()));
            }
        }
    }

    /** Each with the default that its own file gives it. */
    public Collection<Variable> of(String writtenPath) {
        return byScope.getOrDefault(writtenPath, Map.of()).values();
    }

    /** Whether a task outside all worklets that declare it assigns it, so that they start with that value. */
    public boolean isAssignedByTheRun(Variable variable) {
        return assignedByTheRun.contains(nameOf(variable));
    }

    /** The path of the scope whose value the task uses; empty for the run's. */
    String owner(String path, String variable) {
        return byScope.isEmpty()
                ? ""
                : home(path, scope -> byScope.getOrDefault(scope, Map.of()).containsKey(variable));
    }

    private void share(Variable variable, List<TaskDefinition> declarers, List<String> setters, List<String> readers) {
        Map<String, Variable> candidates = new TreeMap<>();
        Set<String> assigning = setters.stream().flatMap(OwnVariables::scopesOf).collect(Collectors.toSet());
        Set<String> reading = readers.stream().flatMap(OwnVariables::scopesOf).collect(Collectors.toSet());
        // A worklet that only reads what another assigns is meant to be given that.
        boolean handedOn = !setters.isEmpty()
                && declarers.stream().anyMatch(use -> reading.contains(use.path()) && !assigning.contains(use.path()));
        for (TaskDefinition use : handedOn ? List.<TaskDefinition>of() : declarers) {
            if (declarers.size() > 1
                    || workflow.around(use.path()).stream().anyMatch(scope -> scope.kind() == Body.Kind.FOR_EACH)) {
                use.body(Body.Worklet.class).orElseThrow().variables().stream()
                        .filter(own -> own.name().equalsIgnoreCase(variable.name()))
                        .forEach(own -> candidates.put(use.path(), own));
            }
        }
        if (setters.stream()
                .anyMatch(path -> home(path, candidates::containsKey).isEmpty())) {
            assignedByTheRun.add(variable.name());
        }
        // What a loop only adds to, and nothing reads, is a total for the run's record.
        boolean total = readers.isEmpty()
                && setters.stream()
                        .allMatch(path -> Races.onlyAdds(workflow.task(path).orElseThrow(), variable.name()));
        assigning.stream()
                .filter(scope -> !total && workflow.task(scope).orElseThrow().kind() == Body.Kind.FOR_EACH)
                .forEach(loop -> candidates.put(loop, variable));
        Set<String> homes = readers.stream()
                .map(path -> home(path, candidates::containsKey))
                .collect(Collectors.toSet());
        candidates.forEach((scope, own) -> {
            if (!homes.contains("") && scopesOf(scope).noneMatch(homes::contains)) {
                byScope.computeIfAbsent(scope, none -> new TreeMap<>()).put(variable.name(), own);
            }
        });
    }

    private String nameOf(Variable variable) {
        return workflow.variable(variable.name()).orElse(variable).name();
    }

    private static String home(String path, Predicate<String> wanted) {
        return scopesOf(path).filter(wanted).findFirst().orElse("");
    }

    /** The innermost first. */
    private static Stream<String> scopesOf(String path) {
        return IntStream.iterate(path.lastIndexOf('.'), dot -> dot > 0, dot -> path.lastIndexOf('.', dot - 1))
                .mapToObj(dot -> path.substring(0, dot));
    }
}
