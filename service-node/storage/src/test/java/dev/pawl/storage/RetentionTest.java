package dev.pawl.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import dev.pawl.ids.Epoch;
import dev.pawl.ids.FenceToken;
import dev.pawl.ids.RunId;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FolderFiles;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.Item;
import dev.pawl.wire.RunState;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Work;
import dev.pawl.wire.WorkerState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
    private static final Retention.Periods PERIODS = new Retention.Periods(Duration.ofDays(100), Duration.ofDays(30));

    @TempDir
    Path root;

    private Storage storage;
    private String current;
    private String usedByOpenRun;
    private String replaced;

    /** Run 1 is still open; run 2 ended today; run 3 wrote its log today, and ends in 20 days. */
    @BeforeEach
    void fillStorage() throws IOException {
        storage = Storage.create(root, "test");
        current = version("current");
        usedByOpenRun = version("in use");
        replaced = version("replaced");
        for (long run : List.of(1L, 2L, 3L)) {
            storage.logs().append(new RunId(run), 1, "text");
            Files.createDirectories(storage.rejectsDirectory().resolve(run + "/task"));
        }
        for (String load : List.of("open", "orphan")) {
            new Loads(storage).load(load).begin(new FenceToken(1));
        }
        storage.incarnations().revoke("known");
        storage.incarnations().revoke("forgotten");
        storage.history()
                .append(
                        new Epoch(1),
                        List.of(
                                HistoryTest.run(2).toBuilder()
                                        .setEndTime(Timestamp.newBuilder().setSeconds(day(0).getEpochSecond()))
                                        .build(),
                                HistoryTest.run(3).toBuilder()
                                        .setEndTime(Timestamp.newBuilder().setSeconds(day(20).getEpochSecond()))
                                        .build()));
        Item loading = Item.newBuilder()
                .setWork(Work.newBuilder().setSession(SessionWork.newBuilder().setLoadId("open")))
                .build();
        try (Journal journal = Journal.claim(storage, "test")) {
            journal.begin(List.of(
                    Entry.newBuilder()
                            .setFolder(FolderState.newBuilder().setDigest(current))
                            .build(),
                    Entry.newBuilder()
                            .setRun(RunState.newBuilder()
                                    .setId(1)
                                    .setFolder(FolderState.newBuilder().setDigest(usedByOpenRun)))
                            .build(),
                    Entry.newBuilder()
                            .setTask(TaskState.newBuilder().setRunId(1).addItems(loading))
                            .build(),
                    Entry.newBuilder()
                            .setWorker(WorkerState.newBuilder().setIncarnation("known"))
                            .build(),
                    Entry.newBuilder().setRun(RunState.newBuilder().setId(2)).build(),
                    Entry.newBuilder().setRunRemoved(2).build()));
        }
    }

    private String version(String text) throws IOException {
        return storage.folders()
                .put(FolderFiles.newBuilder().putFiles("a.yaml", text).build());
    }

    private static Instant day(int fromNow) {
        return Instant.now().plus(Duration.ofDays(fromNow));
    }

    private String[] names(String directory) {
        return root.resolve(directory).toFile().list();
    }

    @Test
    void deletesNothingThatIsYoung() throws IOException {
        assertThat(Retention.sweep(storage, PERIODS, day(6))).isZero();
    }

    @Test
    void logsAndRejectsAreKeptFromTheEndOfTheirRun() throws IOException {
        Retention.sweep(storage, PERIODS, day(31));

        assertThat(names("logs/0")).containsOnly("1-1.log", "3-1.log");
        assertThat(names("rejects")).containsOnly("1", "3");
        assertThat(storage.history().find(new RunId(2))).isPresent();
    }

    @Test
    void whatTheJournalNamesOutlivesEveryPeriod() throws IOException {
        Retention.sweep(storage, PERIODS, day(1000));

        assertThat(names("logs/0")).containsOnly("1-1.log");
        assertThat(names("folders")).containsOnly(current, usedByOpenRun).doesNotContain(replaced);
        assertThat(names("loads")).containsOnly("open");
        assertThat(names("incarnations")).containsOnly("known.revoked");
        assertThat(storage.history().find(new RunId(2))).isEmpty();
    }
}
