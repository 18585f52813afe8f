package dev.pawl.powercenter.workflow;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.mapping.DollarNames;
import dev.pawl.powercenter.mapping.LoadProcedures;
import dev.pawl.powercenter.mapping.MappingContext;
import dev.pawl.powercenter.mapping.MappingVariables;
import dev.pawl.powercenter.mapping.Pipeline;
import dev.pawl.powercenter.mapping.SessionDraft;
import dev.pawl.powercenter.mapping.WorkflowContext;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session with what PowerCenter does around it. If there is any such thing, the task is a worklet of the session's
 * name, so that links and statuses treat the whole as one, and the session is a task of the same name inside it.
 */
final class SessionTask {

    private final TaskInstance item;
    private final MappingGraph graph;
    private final String name;
    private final String path;
    private final DollarNames outer;
    private final MappingVariables variables;
    private final MappingContext context;
    private final Map<String, Map<String, Object>> chain = new LinkedHashMap<>();
    private final Map<String, SessionDraft> sessions = new LinkedHashMap<>();
    private final UniqueNames tasks = new UniqueNames();
    private boolean wrapped;

    /** @param path the task's own, under which its sessions are recorded for checking */
    SessionTask(TaskInstance item, MappingGraph graph, String name, String path, DollarNames outer) {
        this.path = path;
        this.item = item;
        this.graph = graph;
        this.name = name;
        this.outer = outer.at(item.name());
        this.variables = new MappingVariables(item, graph, outer.workflow(), this.outer);
        this.context = new MappingContext(item, path, graph, this.outer.in(variables));
    }

    /** Where its row counts are, from the list that it is in; empty if it became several sessions. */
    Optional<String> countsPath() {
        return sessions.size() > 1 ? Optional.empty() : Optional.of(wrapped ? name + "." + name : name);
    }

    Map<String, Object> write() {
        Element before = task("Pre-session command");
        if (before.exists()) {
            boolean stops = !context.settings().says("On Pre-session command task error", "continue");
            add("pre_command", once(SimpleTasks.command(before, stops, context.names())));
        }
        List<SessionDraft> drafts = drafts();
        new LoadProcedures(context).surround(drafts);
        context.requireSuccess();
        for (int i = 0; i < drafts.size(); i++) {
            load(drafts.size() == 1 ? name : name + "_" + (i + 1), drafts.get(i));
        }
        String last = List.copyOf(chain.keySet()).get(chain.size() - 1);
        List<Map<String, Object>> onSuccess = hooks(true);
        List<Map<String, Object>> onFailure = hooks(false);
        Map<String, Object> all = new LinkedHashMap<>();
        if (!variables.assignments().isEmpty()) {
            Map<String, String> values = new LinkedHashMap<>(variables.assignments());
            values.replaceAll(new MixedTypes(outer)::assigned);
            all.put(tasks.take("start_values"), YamlTree.map("assign", values));
        }
        chain.forEach((task, tree) -> all.put(task, follow(all, tree)));
        List<Object> failed = chain.keySet().stream()
                .<Object>map(task -> YamlTree.map("task", task, "status", "failed"))
                .toList();
        attach(all, onSuccess, "success", List.of(last));
        attach(all, onFailure, "failure", failed);
        boolean alone = all.size() == 1;
        Map<String, Object> tree =
                alone ? Objects.requireNonNull(chain.get(last)) : YamlTree.map("worklet", YamlTree.map("tasks", all));
        sessions.forEach((task, draft) -> outer.workflow()
                .written()
                .put(
                        alone ? path : path + "." + task,
                        new WorkflowContext.Written(
                                item, Objects.requireNonNull(chain.get(task)), draft.queryColumns())));
        wrapped = !alone;
        return tree;
    }

    /** One session, unless a load group reads what an earlier one writes, or has SQL to run between them. */
    private List<SessionDraft> drafts() {
        List<List<MappingInstance>> groups = graph.loadGroups();
        if (groups.isEmpty()) {
            throw new Unconvertible("the mapping " + graph.mapping().name() + " loads no target");
        }
        List<SessionDraft> drafts =
                groups.stream().map(group -> Pipeline.translate(context, group)).toList();
        boolean apart = false;
        for (int i = 0; i < drafts.size(); i++) {
            for (SessionDraft later : drafts.subList(i + 1, drafts.size())) {
                SessionDraft earlier = drafts.get(i);
                apart |= earlier.targets().stream()
                                .anyMatch(target ->
                                        later.reads(target) || later.writes(target) || target.containsKey("post-sql"))
                        || !earlier.after().isEmpty()
                        || !earlier.commandsAfter().isEmpty()
                        || earlier.hasEffects()
                        || !later.before().isEmpty()
                        || later.targets().stream().anyMatch(target -> target.containsKey("pre-sql"));
            }
        }
        if (drafts.size() > 1 && !apart) {
            return List.of(Pipeline.translate(
                    context, groups.stream().flatMap(List::stream).toList()));
        }
        if (drafts.stream()
                .limit(drafts.size() - 1L)
                .flatMap(draft -> draft.assigned().stream())
                .anyMatch(variables::isPlacedAs)) {
            throw new Unconvertible("it sets a variable in one load group, which the next must not see yet");
        }
        return drafts;
    }

    private void load(String wanted, SessionDraft draft) {
        if (!draft.commandsBefore().isEmpty()) {
            add("source_command", once(YamlTree.map("command", draft.commandsBefore())));
        }
        statements("pre_sql", draft.before());
        String recovery = outer.workflow().options().keepsRecovery() || draft.hasEffects() ? strategy() : null;
        if ("restart".equals(recovery)) {
            draft.targets().forEach(target -> target.put("allow-duplicates", true));
        }
        sessions.put(add(wanted, YamlTree.map("recovery", recovery, "session", draft.session())), draft);
        if (!draft.commandsAfter().isEmpty()) {
            add("target_command", YamlTree.map("recovery", "fail", "command", draft.commandsAfter()));
        }
        statements("post_sql", draft.after());
        if (!draft.leftovers().isEmpty()) {
            add("tidy_up", YamlTree.map("command", "rm -f " + String.join(" ", draft.leftovers())));
        }
    }

    /** The export's; null for resuming. */
    private @Nullable String strategy() {
        Attributes settings = context.settings();
        return settings.says("Recovery Strategy", "fail")
                ? "fail"
                : settings.says("Recovery Strategy", "restart") ? "restart" : null;
    }

    /** A command is run again only where the export lets its session be. */
    private Map<String, Object> once(Map<String, Object> command) {
        YamlTree.prepend(command, YamlTree.map("recovery", "fail".equals(strategy()) ? "fail" : null));
        return command;
    }

    private void statements(String wanted, List<SessionDraft.Statements> all) {
        if (all.isEmpty()) {
            return;
        }
        if (context.settings().says("On Pre-Post SQL error", "continue")) {
            context.note("an error in its pre- or post-SQL fails the session, where PowerCenter went on");
        }
        add(
                wanted,
                YamlTree.map(
                        "session",
                        YamlTree.map(
                                "targets",
                                all.stream()
                                        .map(each ->
                                                YamlTree.map("connection", each.connection(), "pre-sql", each.sql()))
                                        .toList())));
    }

    private String add(String wanted, Map<String, Object> tree) {
        String task = tasks.take(wanted);
        chain.put(task, tree);
        return task;
    }

    private static Map<String, Object> follow(Map<String, Object> earlier, Map<String, Object> tree) {
        earlier.keySet().stream()
                .reduce((first, second) -> second)
                .ifPresent(last -> YamlTree.prepend(tree, YamlTree.map("after", List.of(last))));
        return tree;
    }

    /** The hooks run one after the other, each whatever became of the one before. */
    private void attach(Map<String, Object> all, List<Map<String, Object>> hooks, String outcome, List<Object> first) {
        List<Object> after = first;
        for (Map<String, Object> hook : hooks) {
            String task = tasks.take(outcome + "_"
                    + Stream.of("command", "assign", "email")
                            .filter(hook::containsKey)
                            .findFirst()
                            .orElseThrow());
            YamlTree.prepend(hook, YamlTree.map("after", after, "join", after.size() > 1 ? "any" : null));
            all.put(task, hook);
            after = List.of(
                    outcome.equals("success") && !hook.containsKey("fail-parent")
                            ? task
                            : YamlTree.map("task", task, "status", "any"));
        }
    }

    private List<Map<String, Object>> hooks(boolean success) {
        String outcome = success ? "success" : "failure";
        List<Map<String, Object>> hooks = new ArrayList<>();
        Element command = task("Post-session " + outcome + " command");
        if (command.exists()) {
            hooks.add(once(SimpleTasks.command(
                    command, Attributes.of(command).is("Fail task if any command fails"), context.names())));
        }
        Map<String, Object> assignments = new LinkedHashMap<>();
        for (Element pair : item.assignments("Post-session " + outcome)) {
            String variable = outer.declared(pair.name()).name();
            assignments.put(
                    variable,
                    new MixedTypes(outer)
                            .assigned(
                                    variable,
                                    "$$"
                                            + context.names()
                                                    .declared("$$" + MappingVariables.nameIn(pair.get("VALUE")))
                                                    .name()));
        }
        if (!assignments.isEmpty()) {
            hooks.add(YamlTree.map("assign", assignments));
        }
        Element mail = task(outcome + " Email");
        if (!Attributes.of(mail).get("Email User Name").isEmpty()) {
            String session = List.copyOf(sessions.keySet()).get(sessions.size() - 1);
            hooks.add(YamlTree.map(
                    "fail-parent",
                    false,
                    "email",
                    SimpleTasks.mail(Attributes.of(mail), context.names(), codes(session, success))));
        }
        return hooks;
    }

    /** What the per cent codes of a session's mail stand for. */
    private Map<Character, String> codes(String session, boolean success) {
        Map<Character, String> codes = new HashMap<>(Map.of(
                's',
                item.name(),
                'm',
                graph.mapping().name(),
                'n',
                "${PMFolderName}",
                'w',
                "${PMWorkflowName}",
                'z',
                "${PMWorkflowRunInstanceName}",
                'e',
                success ? "Succeeded" : "Failed",
                'y',
                "Normal",
                'd',
                item.definition().origin().repositoryName(),
                'v',
                "Pawl",
                'g',
                "For the log: pawl logs ${PMWorkflowRunId}"));
        String start = "$" + session + ".StartTime";
        String end = "$" + session + ".EndTime";
        codes.putAll(Map.of(
                'b',
                start,
                'c',
                end,
                'i',
                start + " to " + end,
                'l',
                "$" + session + ".TgtSuccessRows",
                'r',
                "$" + session + ".TgtFailedRows",
                't',
                "For the targets: pawl status ${PMWorkflowRunId}",
                'u',
                ""));
        return codes;
    }

    /** The task of one of the session's components, which may be a reusable one. */
    private Element task(String type) {
        Element component = item.component(type);
        Element task = component.is("REUSABLE")
                ? item.definition()
                        .origin()
                        .find("TASK", component.get("REFOBJECTNAME"))
                        .element()
                : component.first("TASK");
        return task.get("TYPE").equals("Command") && !task.first("VALUEPAIR").exists() ? Element.NONE : task;
    }
}
