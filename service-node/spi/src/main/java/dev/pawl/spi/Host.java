package dev.pawl.spi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** What a connector may ask of the session that it works for. It may be called from any thread. */
public interface Host {
    /** Adds a line to the task's log. */
    void log(String line);

    /** Call it now and then in long work. It throws if the session has been told to stop. */
    void checkStop();

    /** Says what holds the session up; empty when nothing does any more. */
    void waitingFor(String what);

    /** Of the times that name none. */
    ZoneId zone();

    /** Where the folder's relative paths start. */
    Path workDirectory();

    /** Throws unless the session may reach this file of the host. Call it for each that a user's setting names. */
    void checkReach(Path file);

    /** Where a private key is on this host. It throws if that is one of the node's own files. */
    Path find(SecretFile file);

    /** Where a file is that a user's setting names. It throws unless the session may reach it, and it is there. */
    default Path find(String setting, String written) {
        Path file = workDirectory().resolve(written);
        checkReach(file);
        if (!Files.isRegularFile(file)) {
            throw new SessionException("there is no " + setting + " " + file);
        }
        return file;
    }

    /**
     * A name for a local file that no other has. The caller makes the file, which goes with the session's attempt at
     * the latest.
     */
    Path scratchFile() throws IOException;

    /** Finds the classes in the drivers directory, and Pawl's own. */
    ClassLoader drivers();

    /** It must reach no log and no message. */
    @Nullable
    String password(Endpoint endpoint);
}
