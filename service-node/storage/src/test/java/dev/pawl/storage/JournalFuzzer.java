package dev.pawl.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.wire.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Damage to a journal file gives a prefix of its frames or a refusal, never other frames; and a whole frame with any
 * content gives entries or a refusal. Run by integration-tests/fuzz.
 */
public final class JournalFuzzer {
    private static final Path FILE =
            Path.of("journal-" + ProcessHandle.current().pid());

    private JournalFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        // A fuzzer cannot guess a checksum, so its input goes inside good frames, and then says where to damage them.
        List<byte[]> payloads =
                List.of(FileHeader.newBuilder().setFormat(1).build().toByteArray(), input, input);
        ByteBuffer content = ByteBuffer.allocate(payloads.stream()
                .mapToInt(payload -> Frames.HEADER_BYTES + payload.length)
                .sum());
        payloads.forEach(payload -> content.put(Frames.encode(payload, content.position())));
        try {
            JournalFile.read(Files.write(FILE, content.array()));
        } catch (StorageException e) {
            assertThat(e).hasMessageContaining("offset");
        }
        if (input.length < 4) {
            return;
        }
        int at = Math.floorMod(input[0] * 256 + input[1], content.capacity());
        content.put(at, input[2])
                .position(0)
                .limit(input[3] < 0 ? content.capacity() : Math.min(content.capacity(), at + input[3]));
        List<ByteBuffer> read = new ArrayList<>();
        try {
            Frames.readAll(
                    FILE,
                    new java.io.ByteArrayInputStream(content.array(), 0, content.limit()),
                    (payload, offset) -> read.add(payload));
        } catch (StorageException e) {
            assertThat(e).hasMessageContaining("damaged at offset");
        }
        assertThat(read)
                .isEqualTo(payloads.stream()
                        .limit(read.size())
                        .map(ByteBuffer::wrap)
                        .toList());
    }
}
