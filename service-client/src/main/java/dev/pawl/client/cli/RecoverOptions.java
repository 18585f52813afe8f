package dev.pawl.client.cli;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a recovery. */
public final class RecoverOptions {
    @Option(
            names = "--skip-task",
            paramLabel = "PATH",
            description = "Count a task as succeeded without running it. May be repeated.")
    private List<String> skipped = new ArrayList<>();

    @Option(
            names = "--restart-task",
            paramLabel = "PATH",
            description = "Run a task again from its start. May be repeated.")
    private List<String> restarted = new ArrayList<>();

    @Option(names = "--reject-limit", paramLabel = "N", description = "Tolerate this many bad rows in each session.")
    private @Nullable Long rejectLimit;

    /** Whether any of them was given. */
    public boolean isGiven() {
        return !skipped.isEmpty() || !restarted.isEmpty() || rejectLimit != null;
    }

    public RecoverRunRequest request(long runId, InputOptions inputs) {
        RecoverRunRequest.Builder request = RecoverRunRequest.newBuilder()
                .setRunId(runId)
                .addAllSkipTasks(skipped)
                .addAllRestartTasks(restarted)
                .setForce(inputs.force)
                .putAllParameters(inputs.parameters);
        inputs.parameterFile().ifPresent(request::setParameterFile);
        if (rejectLimit != null) {
            if (rejectLimit < 0) {
                throw new Refusal(Reason.BAD_REQUEST, "--reject-limit is a number of rows, 0 or more");
            }
            request.setRejectLimit(rejectLimit);
        }
        return request.build();
    }
}
