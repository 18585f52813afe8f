package dev.pawl.master;

import dev.pawl.api.Refusal;
import dev.pawl.engine.DueStart;
import dev.pawl.engine.Engine;
import dev.pawl.v1.ParameterFile;
import dev.pawl.v1.Reason;
import java.util.HashSet;
import java.util.Set;

/** Makes the starts of schedules, calls and backfills that are due, each once its parameter file has been read. */
final class Scheduler implements Loop.Duty {
    private final Loop loop;
    private final Engine engine;
    private final ParameterFiles files;
    private final Set<Object> reading = new HashSet<>();

    Scheduler(Loop loop, Engine engine, ParameterFiles files) {
        this.loop = loop;
        this.engine = engine;
        this.files = files;
    }

    @Override
    public void decide() {
        for (DueStart due : engine.dueStarts()) {
            if (reading.add(due.key())) {
                files.read(due.parameterFile(), ParameterFile.getDefaultInstance())
                        .whenComplete((file, error) -> loop.submit(() -> {
                            reading.remove(due.key());
                            due.start().accept(() -> {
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
