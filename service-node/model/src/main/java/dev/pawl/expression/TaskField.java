package dev.pawl.expression;

import dev.pawl.spi.rows.ValueType;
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
    /** With those that were then rejected. */
    SRC_READ_ROWS("SrcReadRows", ValueType.INTEGER),
    /** Read, and not rejected on the way to the targets. */
    SRC_SUCCESS_ROWS("SrcSuccessRows", ValueType.INTEGER),
    /** Rejected before any target got them: unreadable, or named by a {@code rejects} query. */
    SRC_FAILED_ROWS("SrcFailedRows", ValueType.INTEGER),
    TGT_SUCCESS_ROWS("TgtSuccessRows", ValueType.INTEGER),
    TGT_FAILED_ROWS("TgtFailedRows", ValueType.INTEGER),
    /** Every reject, wherever it was found. */
    REJECTED_ROWS("RejectedRows", ValueType.INTEGER),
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

    /** Whether one source can be asked, as in {@code $task.source.Field}. */
    public boolean isOfSources() {
        return this == SRC_READ_ROWS || this == SRC_SUCCESS_ROWS || this == SRC_FAILED_ROWS;
    }

    /** Whether one target can be asked, as in {@code $task.target.Field}. */
    public boolean isOfTargets() {
        return this == TGT_SUCCESS_ROWS || this == TGT_FAILED_ROWS;
    }

    public String key() {
        return key;
    }

    public ValueType type() {
        return type;
    }
}
