package dev.pawl.expression;

import java.util.Optional;
import java.util.stream.Stream;

/** What {@code $task.Field} can ask of a task. */
public enum TaskField {
    /** A status's name as the API spells it, such as SUCCEEDED. The constant STARTED stands for RUNNING. */
    STATUS("Status", ValueType.STRING),
    /** The task's own status; for a disabled task, that of the last task before it that ran. */
    PREV_TASK_STATUS("PrevTaskStatus", ValueType.STRING),
    START_TIME("StartTime", ValueType.TIMESTAMP),
    END_TIME("EndTime", ValueType.TIMESTAMP),
    ERROR_CODE("ErrorCode", ValueType.INTEGER),
    ERROR_MSG("ErrorMsg", ValueType.STRING),
    /** A decision's result; NULL until it has run. */
    CONDITION("Condition", ValueType.BOOLEAN),
    FIRST_ERROR_CODE("FirstErrorCode", ValueType.INTEGER),
    FIRST_ERROR_MSG("FirstErrorMsg", ValueType.STRING),
    SRC_SUCCESS_ROWS("SrcSuccessRows", ValueType.INTEGER),
    SRC_FAILED_ROWS("SrcFailedRows", ValueType.INTEGER),
    TGT_SUCCESS_ROWS("TgtSuccessRows", ValueType.INTEGER),
    TGT_FAILED_ROWS("TgtFailedRows", ValueType.INTEGER),
    TOTAL_TRANS_ERRORS("TotalTransErrors", ValueType.INTEGER);

    private final String key;
    private final ValueType type;

    TaskField(String key, ValueType type) {
        this.key = key;
        this.type = type;
    }

    /** In any letter case. */
    public static Optional<TaskField> find(String name) {
        return Stream.of(values())
                .filter(each -> each.key.equalsIgnoreCase(name))
                .findFirst();
    }

    public String key() {
        return key;
    }

    public ValueType type() {
        return type;
    }
}
