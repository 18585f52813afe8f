package dev.pawl.definition;

import dev.pawl.expression.TaskField;
import dev.pawl.spi.rows.ExpressionException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What the name in {@code $name.Field} stands for: a task, or one source or target of a session.
 *
 * @param part the source's or the target's position, from 0
 */
public record FieldOwner(TaskDefinition task, OptionalInt part) {
    /**
     * @param path of the task that asks
     * @throws ExpressionException if it names a session, and then something that the session does not have
     */
    public static Optional<FieldOwner> find(WorkflowDefinition workflow, String path, String name, TaskField field) {
        Optional<TaskDefinition> whole = workflow.resolve(path, name);
        int dot = name.lastIndexOf('.');
        if (whole.isPresent() || dot < 0) {
            return whole.map(task -> new FieldOwner(task, OptionalInt.empty()));
        }
        return workflow.resolve(path, name.substring(0, dot))
                .filter(task -> task.kind() == Body.Kind.SESSION)
                .map(task -> new FieldOwner(task, OptionalInt.of(position(task, name.substring(dot + 1), field))));
    }

    private static int position(TaskDefinition task, String part, TaskField field) {
        if (!field.isOfSources() && !field.isOfTargets()) {
            throw new ExpressionException("only the whole session has " + field.key() + "; a source has SrcReadRows,"
                    + " SrcSuccessRows and SrcFailedRows, and a target TgtSuccessRows and TgtFailedRows");
        }
        Session session = task.session().orElseThrow();
        String kind = field.isOfSources() ? "source" : "target";
        List<String> names = field.isOfSources()
                ? session.sources().stream().map(Source::name).toList()
                : session.targets().stream().map(Target::shortName).toList();
        int[] found = IntStream.range(0, names.size())
                .filter(index -> part.matches("\\d+")
                        ? part.equals(String.valueOf(index + 1))
                        : part.equalsIgnoreCase(names.get(index)))
                .toArray();
        if (found.length != 1) {
            throw new ExpressionException(task.name() + " has " + (found.length == 0 ? "no " : "more than one ") + kind
                    + " " + part + "; name one, or give its number: "
                    + IntStream.range(0, names.size())
                            .mapToObj(index -> (index + 1) + " " + names.get(index))
                            .collect(Collectors.joining(", ")));
        }
        return found[0];
    }
}
