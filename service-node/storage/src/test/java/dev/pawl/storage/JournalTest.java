package dev.pawl.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.UnknownFieldSet;
import dev.pawl.ids.Epoch;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
    @TempDir
    Path root;

    private Storage storage;

    @BeforeEach
    void createStorage() throws IOException {
        storage = Storage.create(root, "test");
    }

    static List<Entry> entries(long... numbers) {
        return LongStream.of(numbers)
                .mapToObj(number -> Entry.newBuilder().setRunRemoved(number).build())
                .toList();
    }

    private Journal takeOver() throws IOException {
        Journal journal = Journal.claim(storage, "test");
        journal.begin(Journal.peek(storage));
        return journal;
    }

    @Test
    void successorReadsTheSnapshotAndAllThatWasAppended() throws IOException {
        try (Journal first = takeOver()) {
            first.begin(entries(LongStream.range(0, 2500).toArray()));
            first.append(entries(2500, 2501));
        }
        try (Journal second = takeOver()) {
            assertThat(second.epoch()).isEqualTo(new Epoch(2));
            assertThat(Journal.peek(storage))
                    .isEqualTo(entries(LongStream.range(0, 2502).toArray()));
        }
        assertThat(root.resolve("journal").toFile().list()).containsExactly(JournalFile.name(new Epoch(2), 1));
    }

    @Test
    void deposedMasterCannotAcknowledgeAndWhatItWritesIsNeverRead() throws IOException {
        try (Journal deposed = takeOver();
                Journal successor = takeOver()) {
            assertThatThrownBy(() -> deposed.append(entries(1))).isInstanceOf(FencedException.class);
            assertThatThrownBy(deposed::checkFence).isInstanceOf(FencedException.class);
            successor.append(entries(2));
            assertThat(Journal.peek(storage)).isEqualTo(entries(2));
        }
    }

    @Test
    void withoutTheFenceADeposedMasterAcknowledgesWhatIsLost() throws IOException {
        try (Journal deposed = Journal.claim(storage, "unfenced")) {
            deposed.begin(List.of());
            takeOver().close();
            Files.delete(storage.root().resolve("epochs/2"));
            deposed.append(entries(1));
        }
        assertThat(Journal.peek(storage)).isEmpty();
    }

    @Test
    void deposedMasterDeletesNothingWhenItSnapshots() throws IOException {
        try (Journal deposed = takeOver()) {
            Journal.claim(storage, "successor").close();
            assertThatThrownBy(() -> deposed.begin(entries(1))).isInstanceOf(FencedException.class);
            assertThatThrownBy(() -> deposed.append(entries(2))).hasMessageContaining("closed");
        }
        assertThat(root.resolve("journal").resolve(JournalFile.name(new Epoch(1), 1)))
                .exists();
    }

    @Test
    void noEpochIsWonTwice() {
        ConcurrentLinkedQueue<Long> won = new ConcurrentLinkedQueue<>();
        Runnable rival = () -> IntStream.range(0, 30).forEach(round -> {
            try {
                won.add(Journal.claim(storage, "rival").epoch().value());
            } catch (IOException lost) {
                assertThat(lost).isInstanceOf(FencedException.class);
            }
        });
        List<CompletableFuture<Void>> rivals = new ArrayList<>();
        IntStream.range(0, 4)
                .forEach(i -> rivals.add(CompletableFuture.runAsync(rival, task -> new Thread(task).start())));
        rivals.forEach(CompletableFuture::join);
        assertThat(won)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.rangeClosed(1, won.size()).boxed().toList());
    }

    @Test
    void unknownRecordStopsTheTakeoverWithFileAndOffset() throws IOException {
        Path file = root.resolve("journal").resolve(JournalFile.name(new Epoch(1), 1));
        UnknownFieldSet future = UnknownFieldSet.newBuilder()
                .addField(999, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
                .build();
        try (Journal journal = takeOver()) {
            long offset = Files.size(file);
            journal.append(List.of(Entry.newBuilder().setUnknownFields(future).build()));
            assertThatThrownBy(this::takeOver).hasMessageContainingAll(file.toString(), "offset " + offset, "upgrade");
        }
    }

    @Test
    void deletedJournalIsNotTakenForANewCluster() throws IOException {
        takeOver().close();
        DurableFiles.deleteTree(root.resolve("journal"));
        assertThatThrownBy(this::takeOver).hasMessageContaining("holds no journal file");
    }

    @Test
    void emptyMountPointFailsTheFenceAndTheLeaseCheck() throws IOException {
        try (Journal journal = takeOver()) {
            for (Path entry : DurableFiles.list(root)) {
                DurableFiles.deleteTree(entry);
            }
            assertThatThrownBy(() -> journal.append(entries(1))).hasMessageContaining("mounted");
            assertThatThrownBy(() -> storage.incarnations().storeResult("a", Result.getDefaultInstance()))
                    .hasMessageContaining("mounted");
            assertThatThrownBy(() -> storage.incarnations().isRevoked("a")).hasMessageContaining("mounted");
            assertThatThrownBy(() -> Storage.open(root, "test")).hasMessageContaining("holds no Pawl storage");
        }
    }
}
