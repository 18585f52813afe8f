package dev.pawl.spi.location;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The files at one location. Several threads of a session may call it. A failure that may pass is an {@link
 * dev.pawl.spi.Outage}, and a file that is not there a {@link java.nio.file.NoSuchFileException}.
 */
public interface FileTree extends Closeable {
    /** Writes a file's bytes. */
    @FunctionalInterface
    interface Content {
        /** @param file of this host; it exists */
        void writeTo(Path file) throws IOException;
    }

    /**
     * The one name of a path as a user wrote it, with slashes and with no {@code .} or {@code ..}. All else takes
     * these.
     */
    String resolve(String written);

    /**
     * The files that a path or a {@link FilePattern} names, in the order of their names. No pattern matches a staged
     * one.
     *
     * @param most the search may end when it has found this many
     */
    List<String> list(String pattern, int most) throws IOException;

    /** Empty unless it is a file, or a staged one. */
    Optional<FileStamp> stamp(String path) throws IOException;

    InputStream read(String path) throws IOException;

    /**
     * Where the next version of a file can wait unseen. It is recorded before anything is written there.
     *
     * @param unique sets it apart from all other attempts'
     */
    String stagingName(String path, String unique) throws IOException;

    /** Writes a staged file, or writes it anew. It must be durable when this returns. */
    void stage(String staged, String path, Content content) throws IOException;

    /**
     * Puts a staged file in another's place, so that readers see the old or the new one. That uses it up, which is what
     * makes it happen once: a second call must fail with {@link java.nio.file.NoSuchFileException}.
     */
    void publish(String staged, String path) throws IOException;

    /**
     * The same, but only if the file is still the version that was seen, or still absent. Says whether it was. Pawl's
     * other writers wait meanwhile; override it where the server can keep all others out too.
     */
    default boolean publishIf(String staged, String path, Optional<FileStamp> seen) throws IOException {
        boolean unchanged = stamp(path).equals(seen);
        if (unchanged) {
            publish(staged, path);
        }
        return unchanged;
    }

    /** Whether {@link #read} takes a staged file. If not, nobody else must be able to change one. */
    default boolean readsStaged() {
        return true;
    }

    /** Deletes a file or a staged one, if it is there. */
    void remove(String path) throws IOException;

    /**
     * Moves a file into a directory, where it replaces none, and gives its name there. It may be called again after a
     * crash.
     */
    String archive(String path, String directory, String unique) throws IOException;

    /** Where the file is on this host, if it is. It is then read in place, and locked against Pawl's other writers. */
    default Optional<Path> local(String path) {
        return Optional.empty();
    }

    @Override
    default void close() throws IOException {}
}
