package dev.pawl.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.pawl.ids.RunId;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CommandsTest extends WorkerFixture {
    private WorkerNode node;

    @BeforeEach
    void startNode() throws IOException {
        node = node(LONG);
    }

    @Test
    void commandGetsItsValuesAsTextAndNoneOfTheNodesSecretsOrFiles() throws IOException {
        Result result = master.run(command(1, "env; pwd; cat; echo open: $(ls /proc/$$/fd); echo warned >&2")
                .addBindings(Binding.newBuilder().setName("CITY").setText("Köln; $(touch pwned)"))
                .addBuiltIns(Binding.newBuilder().setName("PMWorkflowRunId").setText("7")));

        assertThat(result.getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(log(1).lines())
                .contains("CITY=Köln; $(touch pwned)", "PMWorkflowRunId=7", "SITE_NAME=north", "warned")
                .contains("PAWL_RUN_ID=7", "PAWL_TASK=t", "PAWL_ATTEMPT=1", "PAWL_NODE=w", home.toString())
                // The shell has a pipe of its own open while it lists, and 57 is the other end of its output.
                .anyMatch(line -> line.matches("open: 0 1 2( 3)?( 4)? 57"));
        assertThat(log(1)).doesNotContain("hush");
        assertThat(home.resolve("pwned")).doesNotExist();
    }

    @Test
    void failureGivesTheExitCodeAndTheLastLines() throws IOException {
        Result result = master.run(command(1, "seq 100000; echo no such table >&2; exit 3"));

        assertThat(result.getStatus()).isEqualTo(Status.FAILED);
        assertThat(result.getErrorCode()).isEqualTo(3);
        assertThat(result.getError())
                .startsWith("the command exited with code 3:\n99992\n")
                .endsWith("no such table");
        assertThat(log(1).lines()).hasSize(100_003);
    }

    @Test
    void commandThatCannotStartSaysWhy() {
        assertThat(master.run(command(1, "if then")).getError()).containsIgnoringCase("syntax error");
        assertThat(master.run(command(2, "true").setWorkDir(home + "/gone")).getError())
                .contains("/gone does not exist on node w");
        assertThat(master.run(command(3, "#".repeat(200_000))).getError()).contains("127 KiB");
        assertThat(master.run(command(4, "echo \0")).getError()).contains("NUL");
        assertThat(master.run(command(5, "kill -9 $$")).getError()).isEqualTo("the command was killed by signal 9");
    }

    @Test
    void abortLeavesNoDescendant() {
        master.dispatch(command(1, UNRULY));
        List<Long> pids = awaitPids(7);

        master.signal(1, Signal.Kind.KILL);

        assertThat(master.result(1).getStatus()).isEqualTo(Status.ABORTED);
        assertThat(pids).noneMatch(WorkerFixture::isRunning);
    }

    @Test
    void whatASuccessStartedLivesOnButWhatAFailureStartedDoesNot() {
        master.run(command(1, "(until [ -e go ]; do sleep 0.02; done; echo still here) & echo $! >> pids"));
        master.run(command(2, "sleep 300 & echo $! > failed; false"));

        assertThat(isRunning(Long.parseLong(lines("failed").get(0)))).isFalse();
        awaitPids(1);
        master.run(command(3, "touch go"));
        await().until(() -> log(1).endsWith("still here\n"));
    }

    @Test
    void logThatFailsOrHangsCostsOnlyTheLog() throws Exception {
        Files.createDirectory(storage.logs().pathForAppending(new RunId(7), 1));
        Path hanging = storage.logs().pathForAppending(new RunId(7), 2);
        assertThat(new ProcessBuilder("mkfifo", hanging.toString()).start().waitFor())
                .isZero();

        assertThat(master.run(command(1, "seq 200000")).getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(master.run(command(2, "seq 200000; exit 1")).getError()).endsWith("200000");

        assertThat(node.meters.counter("pawl.worker.log.failures").count()).isEqualTo(2);
        assertThat(Files.readString(hanging)).contains("Starting on node w");
    }

    @Test
    void osProfileRunsAsThatUserIfTheNodePermitsIt() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can change users");

        master.run(command(1, "echo $(id -un) $USER $(grep CapEff /proc/self/status)")
                .setWorkDir("/")
                .setOsUser("nobody"));

        assertThat(log(1)).contains("nobody nobody CapEff: 0000000000000000");
        assertThat(master.run(command(2, "true").setOsUser("daemon")).getError())
                .contains("os-users");
        assertThat(master.run(command(3, "true").setOsUser("no-such-user")).getError())
                .contains("no OS user");
    }
}
