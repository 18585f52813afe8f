package dev.pawl.spi.capture;

import dev.pawl.spi.Host;
import dev.pawl.spi.database.DatabaseKind;
import dev.pawl.spi.database.DatabaseLink;
import java.util.List;

/** A kind of database whose changes can be read from its log. */
public interface CapturableKind extends DatabaseKind {
    /** For messages, such as "PostgreSQL". */
    String title();

    /**
     * @param database is closed with the capture
     * @param key names this session's things in the source; it is safe in any name
     */
    Capture capture(Host host, DatabaseLink database, List<CapturedSource> sources, String key);
}
