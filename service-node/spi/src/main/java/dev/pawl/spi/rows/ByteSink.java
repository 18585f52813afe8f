package dev.pawl.spi.rows;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Bytes that are being put together for a file or a database. */
public final class ByteSink {
    private byte[] bytes = new byte[64];
    private int size;

    /** Valid up to {@link #size}, until the next change. */
    public byte[] array() {
        return bytes;
    }

    public int size() {
        return size;
    }

    public void truncate(int kept) {
        size = kept;
    }

    public void put(int value) {
        makeRoom(1);
        bytes[size++] = (byte) value;
    }

    public void put(byte[] source, int start, int length) {
        makeRoom(length);
        System.arraycopy(source, start, bytes, size, length);
        size += length;
    }

    public void put(byte[] source) {
        put(source, 0, source.length);
    }

    public void put(String text) {
        put(text.getBytes(StandardCharsets.UTF_8));
    }

    /** Writes a number that is not negative in decimal digits, with zeros before it up to the width. */
    public void putDigits(long value, int width) {
        int digits = Math.max(width, 1);
        while (digits <= Column.LONG_DIGITS && value >= Column.powerOfTen(digits)) {
            digits++;
        }
        makeRoom(digits);
        long rest = value;
        for (int at = size + digits - 1; at >= size; at--) {
            bytes[at] = (byte) ('0' + rest % 10);
            rest /= 10;
        }
        size += digits;
    }

    @Override
    public String toString() {
        return new String(bytes, 0, size, StandardCharsets.UTF_8);
    }

    private void makeRoom(int more) {
        if (more > bytes.length - size) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
        }
    }
}
