package dev.pawl.storage;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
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
    private static final int BUFFER_BYTES = 256 << 10;

    private Frames() {}

    /** Takes each whole frame's payload. */
    interface Reader {
        void read(ByteBuffer payload, long offset) throws IOException;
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
    static long readAll(Path file, InputStream content, Reader reader) throws IOException {
        InputStream in = new BufferedInputStream(content, BUFFER_BYTES);
        long offset = 0;
        ByteBuffer header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES));
        while (isHeader(header, offset)) {
            ByteBuffer payload = ByteBuffer.wrap(in.readNBytes(header.getInt(0)));
            if (payload.remaining() < header.getInt(0)) {
                return offset;
            }
            if (check(payload) != header.getInt(Integer.BYTES)) {
                if (in.read() >= 0) {
                    throw damaged(file, offset);
                }
                return offset;
            }
            reader.read(payload, offset);
            offset += HEADER_BYTES + header.getInt(0);
            header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES));
        }
        if (header.limit() == HEADER_BYTES && hasLaterHeader(in, header, offset)) {
            throw damaged(file, offset);
        }
        return offset;
    }

    /** @param window the bytes at the offset, which the stream goes on from */
    private static boolean hasLaterHeader(InputStream in, ByteBuffer window, long offset) throws IOException {
        long later = offset;
        for (int next = in.read(); next >= 0; next = in.read()) {
            System.arraycopy(window.array(), 1, window.array(), 0, HEADER_BYTES - 1);
            if (isHeader(window.put(HEADER_BYTES - 1, (byte) next), ++later)) {
                return true;
            }
        }
        return false;
    }

    /** The payload of a frame that is known to have been synced. */
    static ByteBuffer readAt(Path file, FileChannel channel, long offset) throws IOException {
        ByteBuffer header = read(channel, offset, HEADER_BYTES)
                .filter(bytes -> isHeader(bytes, offset))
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

    private static boolean isHeader(ByteBuffer bytes, long offset) {
        return bytes.limit() == HEADER_BYTES
                && bytes.getInt(0) >= 0
                && bytes.getInt(2 * Integer.BYTES) == headerCheck(offset, bytes.getInt(0), bytes.getInt(Integer.BYTES));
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
