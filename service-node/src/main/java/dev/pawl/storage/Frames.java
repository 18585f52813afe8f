package dev.pawl.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * The framing of the journal and the history: the payload's length, its CRC32C, a CRC32C of those two with the frame's
 * offset, and the payload. The offset keeps bytes inside a payload from passing for a frame.
 */
final class Frames {
    static final int HEADER_BYTES = 12;

    private Frames() {}

    /** Takes each whole frame's payload. */
    interface Reader {
        void read(ByteBuffer payload, int offset) throws IOException;
    }

    static ByteBuffer encode(byte[] payload, long offset) {
        int payloadCheck = check(ByteBuffer.wrap(payload));
        return ByteBuffer.allocate(HEADER_BYTES + payload.length)
                .putInt(payload.length)
                .putInt(payloadCheck)
                .putInt(headerCheck(offset, payload.length, payloadCheck))
                .put(payload)
                .flip();
    }

    /**
     * Reads the frames of a file whose writer synced each before it wrote the next, so that only the last can be torn.
     *
     * @return the offset after the last whole frame
     * @throws StorageException if a frame is bad although something was written after it
     */
    static int readAll(Path file, ByteBuffer content, Reader reader) throws IOException {
        int offset = 0;
        while (isHeader(content, offset, offset)) {
            long end = (long) offset + HEADER_BYTES + content.getInt(offset);
            if (end > content.limit()) {
                return offset;
            }
            ByteBuffer payload = content.slice(offset + HEADER_BYTES, content.getInt(offset));
            if (check(payload) != content.getInt(offset + Integer.BYTES)) {
                if (end < content.limit()) {
                    throw damaged(file, offset);
                }
                return offset;
            }
            reader.read(payload, offset);
            offset = (int) end;
        }
        for (int later = offset + 1; later < content.limit(); later++) {
            if (isHeader(content, later, later)) {
                throw damaged(file, offset);
            }
        }
        return offset;
    }

    /** The payload of a frame that is known to have been synced. */
    static ByteBuffer readAt(Path file, FileChannel channel, long offset) throws IOException {
        ByteBuffer header = read(channel, offset, HEADER_BYTES)
                .filter(bytes -> isHeader(bytes, 0, offset))
                .orElseThrow(() -> damaged(file, offset));
        return read(channel, offset + HEADER_BYTES, header.getInt(0))
                .filter(payload -> check(payload) == header.getInt(Integer.BYTES))
                .orElseThrow(() -> damaged(file, offset));
    }

    static StorageException damaged(Path file, long offset) {
        return new StorageException(file + " is damaged at offset " + offset + "; restore from a backup");
    }

    private static Optional<ByteBuffer> read(FileChannel channel, long offset, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.hasRemaining()) {
            if (channel.read(bytes, offset + bytes.position()) < 0) {
                return Optional.empty();
            }
        }
        return Optional.of(bytes.flip());
    }

    private static boolean isHeader(ByteBuffer bytes, int index, long offset) {
        return bytes.limit() - index >= HEADER_BYTES
                && bytes.getInt(index) >= 0
                && bytes.getInt(index + 2 * Integer.BYTES)
                        == headerCheck(offset, bytes.getInt(index), bytes.getInt(index + Integer.BYTES));
    }

    private static int headerCheck(long offset, int length, int payloadCheck) {
        return check(ByteBuffer.allocate(16)
                .putLong(offset)
                .putInt(length)
                .putInt(payloadCheck)
                .flip());
    }

    private static int check(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.duplicate());
        return (int) crc.getValue();
    }
}
