package dev.pawl.spi.format;

import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** A file to read, wherever it is. */
public interface InputFile {
    /** As the user would write it, for messages. */
    String name();

    /** As it is stored, which for a wrapped file is only about its size. 0 if it is empty. */
    long size() throws IOException;

    /** Its bytes, unpacked and decrypted. It may be called again, also while an earlier stream is open. */
    InputStream open() throws IOException;

    /** The same bytes as a file of this host, for a library that needs one. It may be a copy. */
    Path local() throws IOException;

    /** Of what is inside its wrappers. */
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
