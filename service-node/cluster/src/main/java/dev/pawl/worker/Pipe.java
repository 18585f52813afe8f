package dev.pawl.worker;

import com.sun.jna.Native;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;

/** The node's ends of pipes to a child, as streams. */
final class Pipe {
    private static final int CLOSED = -1;

    private Pipe() {}

    /** For one thread. */
    static final class Input extends InputStream {
        private static final int READABLE = 1;

        private final byte[] buffer = new byte[8192];
        private int descriptor;
        private int position;
        private int limit;

        Input(int descriptor) {
            this.descriptor = descriptor;
        }

        int descriptor() {
            return descriptor;
        }

        /** Waits until a read would not block, and says whether that came about. */
        boolean awaitReadable(int millis) {
            return position < limit || Posix.poll(new int[] {descriptor, READABLE}, 1, millis) > 0;
        }

        @Override
        public int read() throws IOException {
            return fill() ? buffer[position++] & 0xff : -1;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (length == 0) {
                return 0;
            }
            if (!fill()) {
                return -1;
            }
            int count = Math.min(length, limit - position);
            System.arraycopy(buffer, position, into, offset, count);
            position += count;
            return count;
        }

        private boolean fill() throws IOException {
            while (position == limit) {
                long count = Posix.read(descriptor, buffer, buffer.length);
                if (count == 0) {
                    return false;
                } else if (count > 0) {
                    position = 0;
                    limit = (int) count;
                } else if (Native.getLastError() != Posix.INTERRUPTED) {
                    throw Posix.failure("cannot read from a child", Native.getLastError());
                }
            }
            return true;
        }

        @Override
        public void close() {
            if (descriptor != CLOSED) {
                Posix.close(descriptor);
                descriptor = CLOSED;
            }
        }
    }

    /** For any thread: a write cannot land on a descriptor that was closed and given out again. */
    static final class Output extends OutputStream {
        private int descriptor;

        Output(int descriptor) {
            this.descriptor = descriptor;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
            int end = offset + length;
            for (int next = offset; next < end; ) {
                long count = Posix.write(descriptor, Arrays.copyOfRange(bytes, next, end), end - next);
                if (count >= 0) {
                    next += (int) count;
                } else if (Native.getLastError() != Posix.INTERRUPTED) {
                    throw Posix.failure("cannot write to a child", Native.getLastError());
                }
            }
        }

        @Override
        public synchronized void close() {
            if (descriptor != CLOSED) {
                Posix.close(descriptor);
                descriptor = CLOSED;
            }
        }
    }
}
