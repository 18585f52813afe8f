package dev.pawl.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pawl.ids.FenceToken;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Loads;
import dev.pawl.v1.Status;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToWorker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunnersTest extends WorkerFixture {
    @Test
    void runnerStartedAheadOfNeedIsUsedAgainAndAgainAndReplacedIfItDies() throws IOException {
        node(LONG).worker.warmUp();
        await().until(() -> scratch().contains("spilled-by-"));
        String warm = scratch();

        Result first = master.run(session(1, "quick"));
        master.dispatch(session(2, "batch"));
        master.signal(2, Signal.Kind.STOP);

        assertThat(warm).contains("spilled-by-" + pid(first));
        assertThat(first.getProgress().getPhase()).as("a connection's password").isEqualTo("hush");
        assertThat(master.result(2).getStatus()).isEqualTo(Status.STOPPED);
        assertThat(pid(master.result(2))).isEqualTo(pid(first));
        ProcessHandle.of(pid(first)).orElseThrow().destroyForcibly();
        await().until(() -> ProcessHandle.of(pid(first)).isEmpty());
        assertThat(master.run(session(3, "quick")).getStatus()).isEqualTo(Status.SUCCEEDED);
    }

    @Test
    void idleRunnerIsRetired() throws IOException {
        runnerIdle = Duration.ofMillis(100);
        node(LONG);

        long pid = pid(master.run(session(1, "quick")));

        await().until(() -> ProcessHandle.of(pid).isEmpty());
    }

    @Test
    void readyRunnerPractisesAndStaysAndIsReplacedOnceItHasWorked() throws IOException {
        runnerIdle = Duration.ofMillis(100);
        node(LONG);
        master.incarnation();
        master.send(ToWorker.newBuilder().setExpectSessions(true));
        await().until(() -> scratch().contains("practised-by-"));
        String ready = scratch();
        await().during(Duration.ofMillis(1200)).until(() -> scratch().equals(ready));

        long pid = pid(master.run(session(1, "quick")));

        assertThat(ready).contains("practised-by-" + pid);
        await().ignoreExceptions()
                .until(() -> ProcessHandle.of(pid).isEmpty()
                        && scratch().contains("practised-by-")
                        && !scratch().contains("-by-" + pid));
    }

    @Test
    void crashOrLackOfMemoryTerminatesOnlyThatSession() throws IOException {
        node(LONG);

        Result crash = master.run(session(1, "crash"));
        Result hoard = master.run(session(2, "hoard"));

        assertThat(crash.getStatus()).isEqualTo(Status.TERMINATED);
        assertThat(crash.getError()).isEqualTo("the session's runner exited with code 134: a native fault");
        assertThat(hoard.getStatus()).isEqualTo(Status.TERMINATED);
        assertThat(hoard.getError()).startsWith("out of memory");
        assertThat(log(1)).contains("a native fault");
    }

    @Test
    void abortKillsTheRunnerAndNamesTheTargetsThatItTouched() throws IOException {
        node(LONG);
        Loads.Load load = new Loads(storage).load("load");
        load.begin(new FenceToken(1));
        load.touch(2, 0, new FenceToken(1));
        master.dispatch(session(1, "batch"));
        await().until(() -> master.received.stream().anyMatch(FromWorker::hasProgress));

        master.signal(1, Signal.Kind.KILL);

        Result result = master.result(1);
        assertThat(result.getStatus()).isEqualTo(Status.ABORTED);
        assertThat(result.getTouchedTargetsList()).containsExactly(2);
        assertThat(isRunning(pid(result))).isFalse();
        assertThat(scratch()).doesNotContain("spilled-by-");
    }

    @Test
    void killedNodeLeavesNoTemporaryFiles() throws Exception {
        Process node = process(LONG, "");
        master.dispatch(session(1, "batch"));
        await().until(() -> scratch().contains("spilled-by-"));

        node.destroyForcibly();

        await().until(() -> DurableFiles.list(home).stream()
                .noneMatch(path -> path.toString().contains("pawl-runner-")));
    }

    @Test
    void nodeRemovesWhatADeadHostLeftButNotWhatALiveProcessUses() throws IOException {
        long own = ProcessHandle.current().pid();
        Path earlierBoot = Files.createDirectories(home.resolve("pawl-runner-" + own + "-1-abc/1"))
                .getParent();
        Path live = Files.createDirectory(home.resolve("pawl-runner-" + own));

        node(LONG);

        await().until(() -> Files.notExists(earlierBoot));
        assertThat(live).exists();
    }

    private String scratch() throws IOException {
        List<Path> found = new ArrayList<>();
        for (Path directory : DurableFiles.list(home)) {
            if (directory.toString().contains("pawl-runner-")) {
                for (Path runner : DurableFiles.list(directory)) {
                    found.addAll(DurableFiles.list(runner));
                }
            }
        }
        return found.toString();
    }

    private static long pid(Result result) {
        return result.getProgress().getRowsRead();
    }
}
