package dev.pawl.expression;

import dev.pawl.spi.rows.Value;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * Everything that an expression or a template reads. Names arrive as the user wrote them, without dollar signs, and
 * match in any letter case. A method throws {@link ExpressionException} for a name that it does not know.
 */
public interface Scope {
    /** {@code $$NAME}: a parameter or a variable. */
    Value variable(String name);

    /** {@code $PMWorkflowRunId}, {@code SYSDATE} and the like. Times are local to the run's zone. */
    Value builtIn(BuiltIn builtIn);

    /** Of the times that have no offset, where they meet one that has. */
    default ZoneId zone() {
        return ZoneOffset.UTC;
    }

    /** {@code $task.Field}. The name has dots when it reaches into a worklet, or to a source or a target. */
    Value taskField(String task, TaskField field);

    /** Whether the variable's value comes from a caller who may not deploy the folder. */
    default boolean isConfined(String variable) {
        return false;
    }

    default boolean isInstanceConfined() {
        return false;
    }
}
