package dev.pawl.powercenter.export;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A task instance with what it stands for. A workflow is the item at the top.
 *
 * @param definition its task, session, worklet or workflow
 * @param graph a session's mapping
 * @param failure why it could not be found or linked; empty if it could
 */
public record TaskInstance(
        Element instance,
        Repository.Found definition,
        List<TaskInstance> children,
        @Nullable MappingGraph graph,
        Optional<Repository.Found> mapping,
        String failure) {
    private static final int MAX_NESTING = 9;
    private static final int MAX_TASKS = 20_000;

    public static TaskInstance of(Repository.Found workflow) {
        return container(workflow.element(), workflow, 0, new int[1]);
    }

    private static TaskInstance container(Element instance, Repository.Found definition, int depth, int[] count) {
        List<TaskInstance> children = new ArrayList<>();
        for (Element child : definition.element().all("TASKINSTANCE")) {
            children.add(child(child, definition, depth + 1, count));
        }
        return new TaskInstance(instance, definition, children, null, Optional.empty(), "");
    }

    private static TaskInstance child(Element instance, Repository.Found parent, int depth, int[] count) {
        Repository.Found found = new Repository.Found(Element.NONE, parent.origin());
        Optional<Repository.Found> mapping = Optional.empty();
        try {
            if (depth > MAX_NESTING || ++count[0] > MAX_TASKS) {
                throw new Unconvertible(
                        "a workflow has at most " + MAX_TASKS + " tasks, in worklets at most " + MAX_NESTING + " deep");
            }
            String tag = switch (instance.get("TASKTYPE")) {
                case "Session" -> "SESSION";
                case "Worklet" -> "WORKLET";
                default -> "TASK";
            };
            String name = instance.get("TASKNAME");
            Optional<Element> own = instance.get("TASKTYPE").equals("Start")
                    ? Optional.of(Element.NONE)
                    : instance.is("REUSABLE")
                            ? Optional.empty()
                            : parent.element().named(tag, name);
            found = own.map(each -> new Repository.Found(each, parent.origin()))
                    .orElseGet(() -> parent.origin().find(tag, name));
            if (!tag.equals("SESSION")) {
                return container(instance, found, depth, count);
            }
            mapping = Optional.of(found.origin().find("MAPPING", found.element().get("MAPPINGNAME")));
            return new TaskInstance(
                    instance,
                    found,
                    List.of(),
                    new MappingGraph(mapping.get(), found.element(), instance),
                    mapping,
                    "");
        } catch (Unconvertible e) {
            return new TaskInstance(instance, found, List.of(), null, mapping, e.reason());
        }
    }

    public String name() {
        return instance.name();
    }

    public String type() {
        return instance.get("TASKTYPE");
    }

    public Element element() {
        return definition.element();
    }

    public Attributes settings() {
        return Attributes.of(element(), instance);
    }

    /** This item and everything in it. */
    public Stream<TaskInstance> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(TaskInstance::all));
    }

    /** A session's command, mail or variable assignment of this type, as the instance may have replaced it. */
    public Element component(String type) {
        return Stream.of(instance, element())
                .flatMap(each -> each.all("SESSIONCOMPONENT").stream())
                .filter(each -> each.get("TYPE").equalsIgnoreCase(type))
                .findFirst()
                .filter(each -> !each.is("ISNONE"))
                .orElse(Element.NONE);
    }

    /** The pairs of a variable assignment: the one that is set is its NAME, and the source its VALUE. */
    public List<Element> assignments(String when) {
        return component(when + " variable assignment").ordered("VALUEPAIR", "EXECORDER");
    }

    /** Whether a task directly inside it assigns this variable, which is named with its dollar signs. */
    public boolean changes(String variable) {
        return children.stream()
                .flatMap(child -> switch (child.type()) {
                    case "Assignment" -> child.element().all("VALUEPAIR").stream();
                    case "Session" ->
                        Stream.concat(
                                child.assignments("Post-session success").stream(),
                                child.assignments("Post-session failure").stream());
                    default -> child.instance.all("VALUEPAIR").stream().filter(pair -> pair.is("REVERSEASSIGNMENT"));
                })
                .anyMatch(pair -> pair.name().equalsIgnoreCase(variable));
    }
}
