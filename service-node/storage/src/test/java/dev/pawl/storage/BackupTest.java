package dev.pawl.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.ids.Epoch;
import dev.pawl.ids.RunId;
import dev.pawl.wire.ClusterState;
import dev.pawl.wire.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest {
    @TempDir
    Path directory;

    private Storage storage;
    private Backup backup;

    @BeforeEach
    void backUp() throws IOException {
        storage = Storage.create(directory.resolve("live"), "test");
        try (Journal journal = Journal.claim(storage, "test")) {
            journal.begin(List.of(Entry.newBuilder()
                    .setCluster(ClusterState.newBuilder().setLastRunId(7).setLastToken(90))
                    .build()));
        }
        storage.history().append(new Epoch(1), List.of(HistoryTest.run(7)));
        storage.logs().append(new RunId(7), 1, "text");
        Backup.take(storage, directory.resolve("backup"), true);
        backup = Backup.open(directory.resolve("backup"));
    }

    private ClusterState restore(String name, Instant now) throws IOException {
        backup.restore(directory.resolve(name), 1000, now);
        List<Entry> entries = Journal.peek(Storage.open(directory.resolve(name), "test"));
        return entries.get(entries.size() - 1).getCluster();
    }

    @Test
    void restoreKeepsTheRunsAndJumpsEveryNumberInSafeMode() throws IOException {
        ClusterState state = restore("restored", Instant.now());
        Storage restored = Storage.open(directory.resolve("restored"));

        assertThat(state.getSafeMode()).isTrue();
        assertThat(state.getLastRunId()).isEqualTo(1007);
        assertThat(state.getLastToken()).isGreaterThan(1_000_000_000L);
        assertThat(Journal.claim(restored, "next").epoch()).isGreaterThan(new Epoch(1000));
        assertThat(restored.history().find(new RunId(7))).contains(HistoryTest.run(7));
        assertThat(restored.logs().path(new RunId(7), 1)).hasContent("text");
    }

    @Test
    void secondRestoreOfOneBackupPassesTheTokensOfTheFirst() throws IOException {
        Instant now = Instant.now();
        assertThat(restore("second", now.plusSeconds(60)).getLastToken())
                .isGreaterThan(restore("first", now).getLastToken() + 1_000_000);
    }

    @Test
    void neitherOverwritesAnythingNorTakesHalfABackup() throws IOException {
        assertThatThrownBy(() -> restore("live", Instant.now())).hasMessageContaining("not empty");
        assertThatThrownBy(() -> Backup.take(storage, backup.directory(), true)).hasMessageContaining("not empty");
        assertThatThrownBy(() -> Backup.take(storage, storage.root().resolve("copy"), true))
                .hasMessageContaining("inside");
        assertThatThrownBy(() -> Storage.open(backup.directory())).hasMessageContaining("no Pawl storage");
        Files.delete(backup.directory().resolve("pawl-backup"));
        assertThatThrownBy(() -> Backup.open(backup.directory())).hasMessageContaining("no finished backup");
    }
}
