package dev.pawl.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A file or directory that is held by a descriptor, so that it stays the same whatever becomes of its name. */
public record Pinned(int descriptor) implements AutoCloseable {
    private static final int PERMISSION_DENIED = 13;

    public static Pinned of(Path path) throws IOException {
        int descriptor = Libc.open((path + "\0").getBytes(UTF_8), Libc.PATH_ONLY | Libc.CLOSE_ON_EXEC);
        if (descriptor < 0) {
            throw Native.getLastError() == PERMISSION_DENIED
                    ? new AccessDeniedException(path.toString())
                    : new NoSuchFileException(path.toString());
        }
        return new Pinned(descriptor);
    }

    /** Its name in any process that has the descriptor. */
    public Path path() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    @Override
    public void close() {
        Libc.close(descriptor);
    }
}
