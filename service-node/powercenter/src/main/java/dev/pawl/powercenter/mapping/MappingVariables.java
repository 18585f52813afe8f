package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Places one session's mapping parameters and variables among the workflow's. Most keep their names, so that parameter
 * files go on setting them. One that must differ between sessions gets a variable for this session, which a task before
 * it fills in PowerCenter's order: from the parameter file, the pre-session assignment, or else its own value.
 */
public final class MappingVariables {
    /** What a session does with a name. */
    private record Use(ValueType type, String initial, boolean set, Optional<String> assignedFrom) {}

    private final TaskInstance session;
    private final MappingGraph graph;
    private final WorkflowContext workflow;
    private final DollarNames outer;
    private final Map<String, WorkflowVariables.Declared> placed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, String> assignments = new LinkedHashMap<>();

    public MappingVariables(TaskInstance session, MappingGraph graph, WorkflowContext workflow, DollarNames outer) {
        this.session = session;
        this.graph = graph;
        this.workflow = workflow;
        this.outer = outer;
    }

    MappingGraph graph() {
        return graph;
    }

    public boolean isPlacedAs(String variable) {
        return placed.values().stream().anyMatch(each -> each.name().equals(variable));
    }

    /** What to assign before the session starts. */
    public Map<String, String> assignments() {
        return assignments;
    }

    private static Optional<Use> use(TaskInstance session, String name) {
        MappingGraph graph = session.graph();
        Element declaration = graph == null ? null : graph.variables().get(name);
        if (graph == null || declaration == null) {
            return Optional.empty();
        }
        Pattern setter = Pattern.compile("(?i)SET\\w*VARIABLE\\s*\\(\\s*" + Pattern.quote(declaration.name()) + "\\b");
        boolean set = !declaration.is("ISPARAM")
                && graph.nodes().stream()
                        .flatMap(node -> node.definition().children().stream())
                        .anyMatch(each -> setter.matcher(each.get("EXPRESSION") + each.get("VALUE"))
                                .find());
        return Optional.of(new Use(
                WorkflowVariables.typeOf(declaration),
                declaration.get("DEFAULTVALUE"),
                set,
                session.assignments("Pre-session").stream()
                        .filter(pair -> nameIn(pair.name()).equalsIgnoreCase(name))
                        .map(pair -> pair.get("VALUE"))
                        .findFirst()));
    }

    /** An assignment names a mapplet's variable as mapplet.$$name. */
    public static String nameIn(String assignment) {
        return assignment.replaceFirst("^\\$+", "").replace(".$$", "_");
    }

    Optional<WorkflowVariables.Declared> find(String name) {
        if (!placed.containsKey(name)) {
            use(session, name).ifPresent(use -> placed.put(name, place(name, use)));
        }
        return Optional.ofNullable(placed.get(name));
    }

    private WorkflowVariables.Declared place(String name, Use use) {
        WorkflowVariables variables = workflow.variables();
        Value initial = WorkflowVariables.initialOf(
                Objects.requireNonNull(graph.variables().get(name)));
        Optional<WorkflowVariables.Declared> source = use.assignedFrom().map(outer::declared);
        Optional<WorkflowVariables.Declared> namesake = variables.find(name);
        boolean handedOn = source.isPresent() && source.equals(namesake);
        if (!use.set()
                && (handedOn
                        || (source.isEmpty()
                                && namesake.filter(each -> each.steady() && initial.equals(each.initial()))
                                        .isPresent()))) {
            return namesake.orElseThrow();
        }
        List<Use> uses = workflow.sessions().stream()
                .flatMap(each -> use(each, name).stream())
                .toList();
        if (namesake.isEmpty()
                && source.isEmpty()
                && (use.set() ? uses.size() == 1 : Set.copyOf(uses).size() == 1)) {
            return variables.add(
                    name,
                    use.type(),
                    initial,
                    use.set() ? WorkflowVariables.Role.SAVED_WITH_TASK : WorkflowVariables.Role.PARAMETER,
                    !use.set());
        }
        Value notGiven = Value.nullOf(use.type());
        WorkflowVariables.Declared given = namesake.orElseGet(
                () -> variables.add(name, use.type(), notGiven, WorkflowVariables.Role.PARAMETER, false));
        if (!handedOn && !(given.role() == WorkflowVariables.Role.PARAMETER && notGiven.equals(given.initial()))) {
            throw new Unconvertible(
                    "$$" + name + " is declared differently elsewhere in the workflow; rename one of the two");
        }
        WorkflowVariables.Declared own = variables.add(
                session.name() + "_" + name,
                use.type(),
                initial,
                use.set() && source.isEmpty()
                        ? WorkflowVariables.Role.SAVED_WITH_TASK
                        : WorkflowVariables.Role.VARIABLE,
                false);
        String otherwise = "$$" + source.orElse(own).name();
        assignments.put(
                own.name(),
                handedOn
                        ? otherwise
                        : "IIF(ISNULL($$" + given.name() + "), " + otherwise + ", $$" + given.name() + ")");
        return own;
    }
}
