package dev.pawl.expression;

import dev.pawl.spi.rows.ValueType;
import java.util.Optional;
import java.util.stream.Stream;

/** The values that every run has. */
public enum BuiltIn {
    /** {@code SYSDATE}: the time of the evaluation. */
    NOW("SYSDATE", ValueType.TIMESTAMP),
    WORKFLOW_START_TIME("WORKFLOWSTARTTIME", ValueType.TIMESTAMP),
    /** When the task at hand began. */
    SESSION_START_TIME("SESSSTARTTIME", ValueType.TIMESTAMP),
    RUN_ID("PMWorkflowRunId", ValueType.INTEGER),
    INSTANCE_NAME("PMWorkflowRunInstanceName", ValueType.STRING),
    FOLDER_NAME("PMFolderName", ValueType.STRING),
    WORKFLOW_NAME("PMWorkflowName", ValueType.STRING),
    /** The name of the task at hand. */
    SESSION_NAME("PMSessionName", ValueType.STRING),
    /** The day that the run is for. */
    RUN_DATE("RunDate", ValueType.DATE),
    /** The time of its schedule that the run stands for, or else its start. */
    FIRE_TIME("FireTime", ValueType.TIMESTAMP);

    private final String key;
    private final ValueType type;

    BuiltIn(String key, ValueType type) {
        this.key = key;
        this.type = type;
    }

    /** By its name with no dollar sign, in any letter case. */
    public static Optional<BuiltIn> find(String name) {
        return Stream.of(values())
                .filter(each -> each.key.equalsIgnoreCase(name))
                .findFirst();
    }

    /** Its name with no dollar sign, as in a binding. */
    public String key() {
        return key;
    }

    /** PowerCenter has no such name, so a port or a parameter may have it. */
    public boolean isPawlsOwn() {
        return this == RUN_DATE || this == FIRE_TIME;
    }

    public ValueType type() {
        return type;
    }
}
