package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The workflow wf_gate, whose two commands each leave a line in a file, and which waits between them until let on. */
record Gate(Path workDirectory) {
    static final List<String> EACH_STEP_ONCE = List.of("before", "after");

    /** Its wait is the master's, and holds no node: whichever is killed, no step is lost or repeated. */
    static final String WORKFLOW = """
            workflow: wf_gate
            tasks:
              before: {command: echo before >> steps}
              gate: {after: [before], wait: {file: open}}
              after: {after: [gate], command: echo after >> steps}
            """;

    void awaitArrival() {
        await("the first step").until(() -> !steps().isEmpty());
    }

    void open() throws IOException {
        Files.createFile(workDirectory.resolve("open"));
    }

    List<String> steps() throws IOException {
        Path steps = workDirectory.resolve("steps");
        return Files.exists(steps) ? Files.readAllLines(steps) : List.of();
    }
}
