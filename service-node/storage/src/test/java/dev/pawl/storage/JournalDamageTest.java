package dev.pawl.storage;

import static dev.pawl.storage.JournalTest.entries;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.wire.Entry;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterTry;

class JournalDamageTest {
    private Path file;
    private byte[] bytes;
    private int snapshotEnd;

    /** What a reader should find, by the offset at which a frame ends. */
    private TreeMap<Integer, List<Entry>> committed;

    private void writeJournal(Random random) throws IOException {
        file = Files.createTempFile("journal", "");
        committed = new TreeMap<>();
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            List<Entry> all =
                    new ArrayList<>(entries(random.longs(1 + random.nextInt(5)).toArray()));
            JournalFile.writeSnapshot(channel, all);
            snapshotEnd = (int) channel.position();
            committed.put(snapshotEnd, List.copyOf(all));
            for (int frames = 1 + random.nextInt(5); frames > 0; frames--) {
                List<Entry> frame = entries(random.longs(1 + random.nextInt(4)).toArray());
                JournalFile.writeFrame(channel, frame);
                all.addAll(frame);
                committed.put((int) channel.position(), List.copyOf(all));
            }
        }
        bytes = Files.readAllBytes(file);
    }

    @AfterTry
    void deleteJournal() throws IOException {
        Files.delete(file);
    }

    @Property(tries = 300, seed = "1")
    void fileCutAnywhereGivesItsWholeFramesOrNamesTheBrokenSnapshot(@ForAll Random random) throws IOException {
        writeJournal(random);
        int length = random.nextInt(bytes.length + 1);
        Files.write(file, Arrays.copyOf(bytes, length));
        if (length < snapshotEnd) {
            assertThatThrownBy(() -> JournalFile.read(file)).hasMessageContaining(file + " is damaged at offset");
        } else {
            assertThat(JournalFile.read(file))
                    .isEqualTo(committed.floorEntry(length).getValue());
        }
    }

    @Property(tries = 300, seed = "2")
    void lastFrameWithAHoleOfZerosOrNoiseIsDropped(@ForAll Random random) throws IOException {
        writeJournal(random);
        int lastFrame = committed.lowerKey(bytes.length);
        int from = random.nextInt(lastFrame, bytes.length);
        byte[] hole = new byte[random.nextInt(1, bytes.length - from + 1)];
        if (random.nextBoolean()) {
            random.nextBytes(hole);
        }
        byte[] torn = bytes.clone();
        System.arraycopy(hole, 0, torn, from, hole.length);
        Files.write(file, torn);
        assertThat(JournalFile.read(file))
                .isEqualTo(committed.get(Arrays.equals(torn, bytes) ? bytes.length : lastFrame));
    }

    @Property(tries = 500, seed = "3")
    void flippedBitBeforeTheLastFrameIsNeverSkipped(@ForAll Random random) throws IOException {
        writeJournal(random);
        int flipped = random.nextInt(committed.lowerKey(bytes.length));
        bytes[flipped] ^= (byte) (1 << random.nextInt(8));
        Files.write(file, bytes);
        String offset = flipped < snapshotEnd ? "" : committed.floorKey(flipped) + ";";
        assertThatThrownBy(() -> JournalFile.read(file))
                .isInstanceOf(StorageException.class)
                .hasMessageContaining(file + " is damaged at offset " + offset);
    }
}
