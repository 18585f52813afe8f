package dev.pawl.master;

import dev.pawl.api.Refusal;
import dev.pawl.engine.Engine;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.WorkflowState;
import java.util.HashSet;
import java.util.Set;

/** Fires the schedules whose time has come, each once its parameter file has been read. */
final class Scheduler implements Loop.Duty {
    private final Loop loop;
    private final Engine engine;
    private final ParameterFiles files;
    private final Set<String> reading = new HashSet<>();

    Scheduler(Loop loop, Engine engine, ParameterFiles files) {
        this.loop = loop;
        this.engine = engine;
        this.files = files;
    }

    @Override
    public void decide() {
        for (WorkflowState due : engine.dueSchedules()) {
            if (reading.add(due.getName())) {
                StartRunRequest start =
                        StartRunRequest.newBuilder().setWorkflow(due.getName()).build();
                files.read(engine.parameterFileFor(Caller.getDefaultInstance(), start), start.getParameterFile())
                        .whenComplete((file, error) -> loop.submit(() -> {
                            reading.remove(due.getName());
                            engine.fire(due, () -> {
                                if (error != null) {
                                    throw new Refusal(
                                            Reason.PARAMETER_FILE_MISSING, String.valueOf(error.getMessage()));
                                }
                                return file;
                            });
                        }));
            }
        }
    }
}
