package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.pawl.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunCommandTest {
    @TempDir
    Path folder;

    /** Three commands in a row, which each leave a line in a file. The second then does what it is given. */
    private Path workflow(String second) throws IOException {
        return Files.writeString(folder.resolve("wf.yaml"), """
                workflow: wf
                tasks:
                  a: {command: echo a >> steps}
                  b: {after: [a], command: 'echo b >> steps; %s'}
                  c: {after: [b], command: echo c >> steps}
                """.formatted(second));
    }

    private Path waitingWorkflow() throws IOException {
        return workflow("until [ -e open ]; do sleep 0.05; done");
    }

    private List<String> steps() throws IOException {
        return Files.readAllLines(folder.resolve("steps"));
    }

    /** A shell's background job ignores SIGINT, and passes that on; a terminal's foreground job does not. */
    private Command.Running startUntilSecondStep(Path workflow) {
        Command.Running run = Command.of("env", "--default-signal=INT", Command.PAWL, "run", workflow)
                .start();
        await("the second step").ignoreExceptions().until(() -> steps().contains("b"));
        return run;
    }

    @Test
    void failedRunShowsItsLogAndIsRecoveredWithTheFixedFile() throws IOException {
        Command.Outcome failed = Command.pawl("run", workflow("echo no such table; exit 3"))
                .run()
                .exited(1);
        assertThat(failed.out() + failed.err())
                .contains("no such table", "--recover")
                .doesNotContain("pawl recover", "pawl logs");

        assertThat(Command.pawl("run", folder.resolve("wf.yaml"), "--", "logs", 1, "--task", "b")
                        .run()
                        .succeeded()
                        .out())
                .contains("no such table");

        JsonObject recovered = Command.pawl("run", workflow("true"), "--recover", "--json")
                .run()
                .succeeded()
                .json();
        assertThat(recovered.get("id").getAsLong()).isEqualTo(1);
        assertThat(steps()).containsExactly("a", "b", "b", "c");
    }

    @Test
    void runKilledWithItsProcessIsNeitherRepeatedNorContinuedUnasked() throws IOException {
        Path workflow = waitingWorkflow();
        try (Command.Running run = startUntilSecondStep(workflow)) {
            assertThat(Command.pawl("run", workflow).run().exited(2).err()).contains("another pawl run");
            run.signal("KILL");
            run.await().exited(137);
        }
        assertThat(Command.pawl("run", workflow).run().exited(2).err()).contains("--recover", "--fresh");
        assertThat(steps()).containsExactly("a", "b");

        Files.createFile(folder.resolve("open"));
        Command.pawl("run", workflow, "--recover").run().succeeded();
        assertThat(steps()).containsExactly("a", "b", "b", "c");
    }

    @Test
    void freshGivesUpAKilledRunAndStartsAgain() throws IOException {
        Path workflow = waitingWorkflow();
        try (Command.Running run = startUntilSecondStep(workflow)) {
            run.signal("KILL");
            run.await().exited(137);
        }
        assertThat(Command.pawl("run", workflow("true"), "--fresh", "--json")
                        .run()
                        .succeeded()
                        .json()
                        .get("id")
                        .getAsLong())
                .isEqualTo(2);
        assertThat(steps()).containsExactly("a", "b", "a", "b", "c");
    }

    @Test
    void controlCStopsTheRunSoThatItCanBeRecovered() throws IOException {
        Path workflow = waitingWorkflow();
        try (Command.Running run = startUntilSecondStep(workflow)) {
            run.signal("INT");
            await("the stop").until(() -> run.err().contains("again"));
            Files.createFile(folder.resolve("open"));
            assertThat(run.await().exited(1).out()).contains("STOPPED");
        }
        Command.pawl("run", workflow, "--recover").run().succeeded();
        assertThat(steps()).containsExactly("a", "b", "c");
    }

    @Test
    void runGoesOnWhenItsNodeHasToTakeOverFromItself() throws IOException {
        try (Command.Running run = startUntilSecondStep(waitingWorkflow())) {
            Path epochs = folder.resolve(".pawl/wf/storage/epochs");
            Files.createFile(epochs.resolve("2"));
            await("a new epoch").until(() -> Files.exists(epochs.resolve("3")));
            Files.createFile(folder.resolve("open"));
            assertThat(run.await().succeeded().out()).contains("failovers: 1");
        }
        assertThat(steps()).containsExactly("a", "b", "c");
    }

    @Test
    void secondControlCAborts() throws IOException {
        try (Command.Running run = startUntilSecondStep(waitingWorkflow())) {
            run.signal("INT");
            await("the stop").until(() -> run.err().contains("again"));
            run.signal("INT");
            assertThat(run.await().exited(1).out()).contains("ABORTED");
        }
        assertThat(steps()).containsExactly("a", "b");
    }

    @Test
    void badFileIsReportedWithItsLineAndLeavesNoState() throws IOException {
        Path workflow = Files.writeString(folder.resolve("wf.yaml"), "workflow: wf\ntasks:\n  a: {comand: x}\n");

        assertThat(Command.pawl("run", workflow).run().exited(2).err())
                .contains("wf.yaml:3", "command")
                .doesNotContain("\tat ");
        assertThat(Command.pawl("run", folder.resolve("none.yaml"))
                        .run()
                        .exited(2)
                        .err())
                .contains("none.yaml")
                .doesNotContain("\tat ");
        assertThat(folder.resolve(".pawl")).doesNotExist();
    }
}
