package dev.pawl.engine;

import static dev.pawl.v1.Status.DISABLED;
import static dev.pawl.v1.Status.RUNNING;

import dev.pawl.definition.FieldOwner;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Scope;
import dev.pawl.expression.TaskField;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What expressions, templates and dispatches see from one place in a run. */
final class RunScope implements Scope {
    private static final int LAST_YEAR = 9999;

    private final LiveRun run;
    private final WorkflowDefinition workflow;
    private final TaskState task;
    private final long now;
    private @Nullable RunValues values;

    /** A task that has kept variables of its own sees those; any other sees the run's. */
    RunScope(LiveRun run, WorkflowDefinition workflow, TaskState task, long now) {
        this.run = run;
        this.workflow = workflow;
        this.task = task;
        this.now = now;
    }

    List<Binding> bindings() {
        return values().list();
    }

    Optional<Binding> binding(String name) {
        return values().find(name);
    }

    /** All but the time, which would differ between a dispatch and its repetition. */
    List<Binding> builtIns() {
        return Arrays.stream(BuiltIn.values())
                .filter(each -> each != BuiltIn.NOW)
                .map(each -> RunValues.confined(
                        RunValues.binding(each.key(), builtIn(each)),
                        each == BuiltIn.INSTANCE_NAME && isInstanceConfined()))
                .toList();
    }

    long millisOf(Value time) {
        if (Math.abs(time.asTime().getYear()) > LAST_YEAR) {
            throw new ExpressionException(time.asText() + " is beyond the year " + LAST_YEAR);
        }
        return time.asMoment(zone()).toInstant().toEpochMilli();
    }

    @Override
    public ZoneId zone() {
        return ZoneId.of(run.state().getZone());
    }

    @Override
    public Value variable(String name) {
        return values().find(name)
                .filter(binding -> !binding.getSecret())
                .map(RunValues::value)
                .orElseThrow(() -> new ExpressionException("$$" + name + " has no value here"));
    }

    @Override
    public Value builtIn(BuiltIn builtIn) {
        return switch (builtIn) {
            case NOW -> time(now);
            case WORKFLOW_START_TIME -> time(run.root().getStartMillis());
            case SESSION_START_TIME -> time(task.getStartMillis());
            case RUN_ID -> Value.of(run.id().value());
            case RUN_DATE -> Value.of(RunDates.of(run));
            case FIRE_TIME ->
                time(
                        run.state().getFireMillis() != 0
                                ? run.state().getFireMillis()
                                : RunDates.of(run)
                                                .equals(RunDates.dayOf(
                                                        run.root().getStartMillis(), zone()))
                                        ? run.root().getStartMillis()
                                        : RunDates.of(run)
                                                .atStartOfDay(zone())
                                                .toInstant()
                                                .toEpochMilli());
            case INSTANCE_NAME -> Value.of(run.state().getInstance());
            case FOLDER_NAME -> Value.of(run.state().getFolder().getName());
            case WORKFLOW_NAME -> Value.of(workflow.name());
            case SESSION_NAME ->
                Value.of(task.getPath().substring(task.getPath().lastIndexOf('.') + 1));
        };
    }

    @Override
    public Value taskField(String name, TaskField field) {
        FieldOwner owner = FieldOwner.find(workflow, task.getPath(), name, field)
                .orElseThrow(() -> new ExpressionException("there is no task " + name));
        TaskState other = run.task(owner.task().path());
        return switch (field) {
            case STATUS -> status(other.getStatus());
            case PREV_TASK_STATUS ->
                status(other.getStatus() == DISABLED ? other.getPreviousStatus() : other.getStatus());
            case START_TIME -> time(other.getStartMillis());
            case END_TIME -> time(other.getEndMillis());
            case ERROR_CODE, FIRST_ERROR_CODE -> Value.of(other.getErrorCode());
            case ERROR_MSG, FIRST_ERROR_MSG -> Value.of(other.getError());
            case CONDITION -> other.hasCondition() ? Value.of(other.getCondition()) : Value.nullOf(ValueType.BOOLEAN);
            case SRC_READ_ROWS,
                    SRC_SUCCESS_ROWS,
                    SRC_FAILED_ROWS,
                    TGT_SUCCESS_ROWS,
                    TGT_FAILED_ROWS,
                    REJECTED_ROWS,
                    TOTAL_TRANS_ERRORS -> Value.of(SessionCounts.field(other, owner, field));
        };
    }

    @Override
    public boolean isConfined(String variable) {
        return values().find(variable).filter(Binding::getConfined).isPresent();
    }

    @Override
    public boolean isInstanceConfined() {
        return run.state().getInstanceConfined();
    }

    private RunValues values() {
        if (values == null) {
            RunState state = run.state();
            List<TaskState> around = run.around(task.getPath());
            RunValues all = new RunValues(state.getParametersList()).putAll(state.getVariablesList());
            around.forEach(scope -> all.putAll(scope.getOwnList()));
            all.putAll(task.getVariables().getValuesList());
            if (state.getTaskValuesCount() > 0) {
                all.putAll(state.getTaskValuesOrDefault(
                                workflow.task(task.getPath())
                                        .map(TaskDefinition::writtenPath)
                                        .orElse(""),
                                Bindings.getDefaultInstance())
                        .getValuesList());
            }
            around.forEach(scope -> all.putAll(scope.getArgumentsList()));
            values = all;
        }
        return values;
    }

    private Value time(long millis) {
        return millis == 0
                ? Value.nullOf(ValueType.TIMESTAMP)
                : Value.of(LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), zone()));
    }

    private static Value status(Status status) {
        return Value.of((StatusGroups.isActive(status) ? RUNNING : status).name());
    }
}
