package dev.pawl.powercenter.workflow;

import dev.pawl.definition.Body;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.mapping.DollarNames;
import dev.pawl.powercenter.mapping.WorkflowContext;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.spi.registry.Connectors;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Writes one workflow, and checks what it wrote. */
public final class WorkflowWriter {
    private final WorkflowContext context;
    private final String name;
    private final Map<String, Object> tree;
    private final Set<String> reasons = new LinkedHashSet<>();
    private final Map<TaskInstance, List<String>> sessionReasons = new IdentityHashMap<>();
    private boolean graphConverted = true;

    public WorkflowWriter(String name, WorkflowContext context) {
        this.context = context;
        this.name = name;
        TaskInstance top = context.top();
        DollarNames names = new DollarNames(context, Map.of(), top.name(), null, "");
        Map<String, Object> tasks;
        Map<String, Object> recovery = Map.of();
        String parameterFile = null;
        try {
            names = TaskGraph.declare(top, names);
            tasks = new TaskGraph(top, names, "").write();
            recovery = recovery(top, names);
            parameterFile = parameterFile();
        } catch (Unconvertible e) {
            tasks = YamlTree.map("workflow", YamlTree.map("command", YamlTree.NULL, "unconverted", e.reason()));
            context.written().clear();
            context.sessions().forEach(session -> sessionReasons.put(session, new ArrayList<>(List.of(e.reason()))));
            reasons.add(e.reason());
            graphConverted = false;
        }
        context.noteUnknown(top.name(), top.element());
        if (top.element().get("ISENABLED").equals("NO")
                || top.element().get("ISVALID").equals("NO")) {
            context.notes().add("it is disabled or invalid in PowerCenter, and can be started in Pawl");
        }
        if (top.element().first("CONWFRUNINFO").exists()) {
            context.notes().add("its run instances are not stored; start each with --instance and --param-file");
        }
        this.tree = YamlTree.map(
                "workflow",
                name,
                "description",
                YamlTree.description(top.element()),
                "parameters",
                context.variables().section(true),
                "variables",
                context.variables().section(false),
                "parameter-file",
                parameterFile,
                "recovery",
                recovery,
                "schedule",
                SchedulerSettings.of(top.definition(), context.notes()),
                "concurrent",
                context.isConcurrent() ? (Object) true : context.hasInstances() ? "by-instance" : null,
                "tasks",
                tasks);
    }

    private static Map<String, Object> recovery(TaskInstance top, DollarNames names) {
        Attributes settings = top.settings();
        boolean suspends = top.element().is("SUSPEND_ON_ERROR");
        String mail = top.element().get("SUSPENSION_EMAIL");
        boolean keeps = names.workflow().options().keepsRecovery();
        boolean manual = settings.isOff("Automatically recover terminated tasks");
        return YamlTree.map(
                "ha",
                keeps && settings.isOff("Enable HA recovery") ? false : null,
                "auto-recover",
                keeps && manual ? false : null,
                "max-attempts",
                (keeps || !manual) && settings.has("Maximum automatic recovery attempts")
                        ? settings.number("Maximum automatic recovery attempts", 5)
                        : null,
                "suspend-on-error",
                suspends ? true : null,
                "suspension-email",
                mail.isEmpty() || !suspends
                        ? null
                        : SimpleTasks.mail(
                                Attributes.of(top.definition()
                                        .origin()
                                        .find("TASK", mail)
                                        .element()),
                                names,
                                Map.of()));
    }

    /** A workflow's file makes PowerCenter ignore those of its sessions. */
    private @Nullable String parameterFile() {
        String own = context.top().settings().get("Parameter Filename");
        List<String> files = !own.isEmpty()
                ? List.of(own)
                : context.sessions().stream()
                        .map(session -> session.settings().get("Parameter Filename"))
                        .filter(file -> !file.isEmpty())
                        .distinct()
                        .toList();
        if (files.isEmpty()) {
            return null;
        }
        // With no such file a start is refused, which is better than a run with the wrong values.
        String file = files.size() > 1
                ? name + ".param"
                : files.get(0).replace('\\', '/').replaceFirst("(?i)^\\$PMRootDir/", "");
        context.notes()
                .add("a start needs the parameter file " + file
                        + (files.size() > 1 ? ", made of " + String.join(" and ", files) : "")
                        + ", or another that --param-file names");
        return file;
    }

    /** Validates the YAML and binds each session's SQL. A task that fails either is marked, so that it cannot run. */
    public void check(SqlBinding binder) {
        Map<String, String> files = new HashMap<>(Map.of("workflow.yaml", YamlTree.text(tree)));
        if (!context.connections().isEmpty()) {
            files.put(Definitions.CONNECTIONS_FILE, context.connections().text());
        }
        Definitions.Reading reading = Definitions.check("import", files, Connectors.builtIn());
        Optional<WorkflowDefinition> workflow = reading.folder().workflow(name);
        List<TaskDefinition> tasks = workflow.map(WorkflowDefinition::allTasks).orElse(List.of());
        for (DefinitionFault fault : reading.faults()) {
            if (!fault.warning() && !fault.message().contains("remove the key unconverted")) {
                mark(
                        tasks.stream()
                                .filter(task -> task.place().line() <= fault.line())
                                .reduce((first, second) -> second)
                                .map(TaskDefinition::path)
                                .orElse(""),
                        fault.message());
            }
        }
        for (TaskDefinition task : tasks) {
            WorkflowContext.Written written = context.written().get(task.path());
            if (task.kind() == Body.Kind.SESSION
                    && written != null
                    && !written.tree().containsKey("unconverted")) {
                binder.bind(workflow.orElseThrow(), task, written.columns())
                        .ifPresent(fault -> mark(task.path(), "its SQL does not bind: " + fault));
            }
        }
        context.written()
                .forEach((path, written) -> Optional.ofNullable(written.tree().get("unconverted")).stream()
                        .flatMap(all -> all.toString().lines())
                        .forEach(reason -> {
                            reasons.add(path + ": " + reason);
                            graphConverted &= written.item().type().equals("Session") && !reason.startsWith("a link");
                            sessionReasons
                                    .computeIfAbsent(written.item(), item -> new ArrayList<>())
                                    .add(reason);
                        }));
    }

    private void mark(String path, String reason) {
        WorkflowContext.Written written = context.written().get(path);
        if (written != null) {
            written.tree()
                    .merge(
                            "unconverted",
                            reason.replaceAll("\\s*\\R\\s*", " "),
                            (known, more) -> known.toString().contains(more.toString()) ? known : known + "\n" + more);
        } else if (path.contains(".")) {
            mark(path.substring(0, path.lastIndexOf('.')), reason);
        } else {
            reasons.add(reason);
            graphConverted = false;
        }
    }

    public void shareMappings(MappingFiles files) {
        for (WorkflowContext.Written written : context.written().values()) {
            MappingGraph graph = written.item().graph();
            if (graph != null && MappingFiles.section(written.tree(), "session").containsKey("steps")) {
                written.tree().put("session", files.share(graph, MappingFiles.section(written.tree(), "session")));
            }
        }
    }

    /**
     * Moves each reusable worklet to a file of its own, where this use of it is the same as the first.
     *
     * @param files the folder's worklets so far, by name
     */
    public void shareWorklets(Map<String, Map<String, Object>> files, UnaryOperator<String> fileName) {
        List<WorkflowContext.Written> innermostFirst = context.written().entrySet().stream()
                .sorted(Comparator.comparing(each -> -each.getKey().length()))
                .map(Map.Entry::getValue)
                .toList();
        for (WorkflowContext.Written written : innermostFirst) {
            if (written.item().type().equals("Worklet")
                    && written.item().instance().is("REUSABLE")
                    && written.tree().get("worklet") instanceof Map<?, ?> body) {
                String worklet = fileName.apply(written.item().element().name());
                Map<String, Object> file = YamlTree.map("worklet", worklet, "tasks", body.get("tasks"));
                if (files.computeIfAbsent(worklet, unused -> file).equals(file)) {
                    written.tree().put("worklet", YamlTree.map("use", worklet));
                }
            }
        }
    }

    public String text() {
        return YamlTree.text(tree);
    }

    public List<String> reasons() {
        return List.copyOf(reasons);
    }

    /** Why this session's mapping was not converted; empty if it was. */
    public List<String> reasons(TaskInstance session) {
        return sessionReasons.getOrDefault(session, List.of());
    }

    /** Whether its tasks and links were, whatever became of the sessions' mappings. */
    public boolean isGraphConverted() {
        return graphConverted;
    }
}
