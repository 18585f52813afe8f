package dev.pawl.spi.format;

import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** A file to read, wherever it is. */
public interface InputFile {
    /** As the user would write it, for messages. */
    String name();

    /** As it is stored. */
    long size() throws IOException;

    /** Its bytes, unpacked if its name says that they are compressed. */
    InputStream open() throws IOException;

    /** The stored bytes as a file of this host, for a library that needs one. It may be a copy. */
    Path local() throws IOException;

    default FileName fileName() {
        return new FileName(name());
    }

    /** The failure for a file that has no sign of having been written to its end. */
    default SessionException empty() {
        return empty(name());
    }

    static SessionException empty(String name) {
        return new SessionException(
                name + " is empty, or ends before its rows could start; if that is normal, set allow-empty: true");
    }
}
