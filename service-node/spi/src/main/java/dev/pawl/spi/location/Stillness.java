package dev.pawl.spi.location;

import java.util.Map;

/** Tells when files have stopped changing, by the looker's own clock: a server's may be off. */
public final class Stillness {
    private Map<String, FileStamp> last = Map.of();
    private long sinceMillis;

    /** Whether there are files, and each look for so long has found them as they are now. */
    public boolean hasLasted(long periodMillis, Map<String, FileStamp> files, long nowMillis) {
        if (!files.equals(last)) {
            last = files;
            sinceMillis = nowMillis;
        }
        return !files.isEmpty() && nowMillis - sinceMillis >= periodMillis;
    }
}
