package dev.pawl.app.authoring;

import com.google.common.collect.Lists;
import dev.pawl.definition.Body;
import dev.pawl.definition.Folder;
import dev.pawl.definition.ParameterLines;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.BuiltIn;
import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.wire.Binding;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values of one task outside any run: what a person gives, or else a parameter file, an argument or a default. */
record TrialValues(Folder folder, WorkflowDefinition workflow, TaskDefinition task) {
    /** @param date null for today */
    SessionValues of(Map<String, String> given, Optional<ParameterLines> file, @Nullable String date) {
        List<Binding> builtIns = builtIns(
                date == null
                        ? LocalDate.now()
                        : ValueType.DATE.parse(date).asTime().toLocalDate());
        List<Binding> values = new ArrayList<>();
        workflow.declared()
                .values()
                .forEach(variable -> Optional.ofNullable(variable.defaultValue())
                        .ifPresent(value -> values.add(SessionValues.binding(variable.name(), value))));
        List<Binding> typed = new ArrayList<>();
        file.stream()
                .flatMap(lines -> Stream.of(
                        lines.forWorkflow("pawl", folder.name(), workflow.name()),
                        lines.forTask(folder.name(), workflow.name(), task.path())))
                .flatMap(entries -> entries.values().stream())
                .forEach(entry -> workflow.variable(task.path(), entry.name())
                        .ifPresent(variable -> (isArgument(variable) ? values : typed)
                                .add(SessionValues.binding(variable.name(), entry.as(variable.type())))));
        given.forEach((written, text) -> {
            String name = written.replaceFirst("^\\$+", "");
            Variable variable = workflow.variable(task.path(), name)
                    .orElseThrow(() -> new ExpressionException(workflow.name() + " has no parameter " + name));
            typed.add(SessionValues.binding(variable.name(), variable.type().parse(text)));
        });
        values.addAll(typed);
        for (TaskDefinition scope : Lists.reverse(workflow.around(task.path()))) {
            SessionValues outer = new SessionValues(values, builtIns);
            for (int at = 0; at < scope.body().bound().size(); at++) {
                Variable bound = scope.body().bound().get(at);
                values.removeIf(value -> value.getName().equalsIgnoreCase(bound.name()));
                String text = at < scope.body().arguments().size()
                        ? scope.body().arguments().get(at).value().renderKnown(outer, "\0")
                        : "\0";
                if (!text.contains("\0")) {
                    values.add(SessionValues.binding(bound.name(), bound.type().parse(text)));
                }
            }
            values.addAll(typed);
        }
        return new SessionValues(values, builtIns);
    }

    /** A worklet's use gives it, whatever a parameter file says. */
    private boolean isArgument(Variable variable) {
        return workflow.around(task.path()).stream()
                .filter(scope -> scope.kind() == Body.Kind.WORKLET)
                .anyMatch(scope -> scope.body().bound().contains(variable));
    }

    private List<Binding> builtIns(LocalDate day) {
        return Stream.of(BuiltIn.values())
                .map(builtIn -> SessionValues.binding(
                        builtIn.key(),
                        switch (builtIn) {
                            case NOW, WORKFLOW_START_TIME, SESSION_START_TIME, FIRE_TIME ->
                                Value.of(LocalDateTime.now().truncatedTo(ChronoUnit.SECONDS));
                            case RUN_DATE -> Value.of(day);
                            case RUN_ID -> Value.of(0);
                            case INSTANCE_NAME -> Value.of("");
                            case FOLDER_NAME -> Value.of(folder.name());
                            case WORKFLOW_NAME -> Value.of(workflow.name());
                            case SESSION_NAME -> Value.of(task.name());
                        }))
                .toList();
    }
}
