package dev.pawl.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Timestamp;
import dev.pawl.ids.Epoch;
import dev.pawl.ids.RunId;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryTest {
    @TempDir
    Path root;

    private History history;

    @BeforeEach
    void createStorage() throws IOException {
        history = Storage.create(root, "test").history();
    }

    static Run run(long id) {
        return Run.newBuilder()
                .setId(id)
                .setWorkflow((id % 2 == 0 ? "even" : "odd") + "/wf" + id % 4)
                .setInstance(id % 1000 == 0 ? "round" : "")
                .setStatus(id % 500 == 0 ? Status.FAILED : Status.SUCCEEDED)
                .setRecoverable(id == 500)
                .setStartTime(Timestamp.newBuilder().setSeconds(id))
                .addTasks(Task.newBuilder().setPath("task" + id))
                .build();
    }

    private List<Long> ids(ListRunsRequest.Builder request) throws IOException {
        return history.list(new RunSelection(request.build(), folder -> true)).stream()
                .map(Run::getId)
                .toList();
    }

    private static ListRunsRequest.Builder request() {
        return ListRunsRequest.newBuilder();
    }

    @Test
    void listsNewestFirstAcrossShelvesByEveryFilter() throws IOException {
        history.append(
                new Epoch(1),
                LongStream.rangeClosed(1, 2100).mapToObj(HistoryTest::run).toList());

        assertThat(ids(request())).hasSize(100).startsWith(2100L, 2099L);
        assertThat(ids(request().setLimit(-1))).hasSize(1000);
        assertThat(ids(request().setBeforeId(1002).setLimit(3))).containsExactly(1001L, 1000L, 999L);
        assertThat(ids(request().addStatuses(Status.FAILED))).containsExactly(2000L, 1500L, 1000L, 500L);
        assertThat(ids(request().setRecoverable(true))).containsExactly(500L);
        assertThat(ids(request().setInstance("round"))).containsExactly(2000L, 1000L);
        assertThat(ids(request().setSince(Timestamp.newBuilder().setSeconds(2099))))
                .containsExactly(2100L, 2099L);
        assertThat(ids(request().setWorkflow("odd/wf1").setLimit(2))).containsExactly(2097L, 2093L);
        assertThat(ids(request().setFolder("odd").setLimit(2))).containsExactly(2099L, 2097L);
        assertThat(history.list(new RunSelection(request().setLimit(1).build(), "odd"::equals)))
                .containsExactly(run(2099).toBuilder().clearTasks().build());
        assertThat(history.find(new RunId(777))).contains(run(777));
        assertThat(history.find(new RunId(2101))).isEmpty();
    }

    @Test
    void copyOfTheLaterEpochCountsEvenIfADeposedMasterWritesAfterIt() throws IOException {
        Run recovered = run(500).toBuilder().setStatus(Status.SUCCEEDED).build();
        history.append(new Epoch(10), List.of(recovered));
        history.append(new Epoch(9), List.of(run(500)));

        assertThat(history.find(new RunId(500))).contains(recovered);
        assertThat(ids(request())).containsExactly(500L);
        assertThat(ids(request().addStatuses(Status.FAILED))).isEmpty();
    }

    @Test
    void batchTornByACrashHidesNothingElse() throws IOException {
        history.append(new Epoch(1), List.of(run(1)));
        history.append(new Epoch(1), List.of(run(2)));
        Path index = root.resolve("history/0/000000000001.index");
        Files.write(index, Arrays.copyOf(Files.readAllBytes(index), (int) Files.size(index) - 3));
        history.append(new Epoch(2), List.of(run(3)));

        assertThat(ids(request())).containsExactly(3L, 1L);
    }

    @Test
    void damagedRunIsReportedWithItsFile() throws IOException {
        history.append(new Epoch(1), List.of(run(1)));
        Path runs = root.resolve("history/0/000000000001.runs");
        byte[] bytes = Files.readAllBytes(runs);
        bytes[bytes.length - 1] ^= 1;
        Files.write(runs, bytes);

        assertThatThrownBy(() -> history.find(new RunId(1))).hasMessageContaining(runs + " is damaged");
    }

    @Test
    void listsSomeOfEachWorkflowOrDayAndByTheLastRecovery() throws IOException {
        history.append(
                new Epoch(1),
                LongStream.rangeClosed(1, 1200).mapToObj(HistoryTest::run).toList());
        assertThat(ids(request()
                        .addWorkflows("odd/wf1")
                        .addWorkflows("even/wf2")
                        .setGroup(ListRunsRequest.Group.WORKFLOW)
                        .setGroupLimit(2)))
                .containsExactly(1198L, 1197L, 1194L, 1193L);

        history.append(
                new Epoch(1),
                List.of(run(7).toBuilder()
                        .setRunDate("2027-01-31")
                        .addRecoveries(Timestamp.newBuilder().setSeconds(5000))
                        .build()));
        assertThat(ids(request().setByLastStart(true).setLimit(2))).containsExactly(7L, 1200L);
        assertThat(ids(request().setFromDate("2027-01-01"))).containsExactly(7L);
        assertThat(ids(request()
                        .setToDate("2027-01-31")
                        .setGroup(ListRunsRequest.Group.RUN_DATE)
                        .setGroupLimit(1)))
                .containsExactly(1200L, 7L);
    }
}
