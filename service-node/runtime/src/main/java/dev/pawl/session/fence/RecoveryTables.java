package dev.pawl.session.fence;

import static dev.pawl.session.fence.RecoveryTable.number;
import static dev.pawl.session.fence.RecoveryTable.text;

import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.util.List;

/** All that Pawl keeps in a target's database. */
public final class RecoveryTables {
    /** A row for each {@link Claim}, and one for each table that is loaded. */
    public static final RecoveryTable FENCES = new RecoveryTable(
            "TGT_RUN_ID",
            List.of(
                    RecoveryTable.TARGET_KEY,
                    text("CLUSTER_ID", 100),
                    text("WORKFLOW_NAME", 250),
                    text("INSTANCE_NAME", 250),
                    text("TASK_PATH", 250),
                    text("TARGET_NAME", 250),
                    number("PARTITION_ID"),
                    number("FENCE_TOKEN"),
                    text("LOAD_ID", 100),
                    number("CHECK_POINT")),
            1);

    /** How far each load has come. */
    public static final RecoveryTable CHECKPOINTS = new RecoveryTable(
            "RECOVERY",
            List.of(
                    RecoveryTable.TARGET_KEY,
                    text("LOAD_ID", 100),
                    text("CLUSTER_ID", 100),
                    number("CHECK_POINT"),
                    number("SPOOL_TOKEN"),
                    number("STEP_NUMBER"),
                    number("STEP_ROWS"),
                    number("ROW_COUNT"),
                    text("TARGET_COUNTS", 4000),
                    number("CHECK_SUM")),
            2);

    /**
     * A row for each real-time session and target connection. {@code STATE_DATA} is a {@link
     * dev.pawl.wire.RealTimeState}.
     */
    public static final RecoveryTable STATES = new RecoveryTable(
            "REC_STATE",
            List.of(
                    text("STATE_KEY", 32),
                    text("SESSION_NAME", 1000),
                    number("COMMIT_NUMBER"),
                    new Field("STATE_DATA", DataType.BINARY)),
            1);

    public static final List<RecoveryTable> ALL = List.of(FENCES, CHECKPOINTS, STATES);

    private RecoveryTables() {}
}
