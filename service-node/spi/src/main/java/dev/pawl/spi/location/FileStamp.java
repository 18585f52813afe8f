package dev.pawl.spi.location;

import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.TimeUnit;

/**
 * Tells one version of a file from another.
 *
 * @param tag what else the location knows a version by, such as an ETag; empty if nothing */
public record FileStamp(long size, long modifiedMicros, String tag) {
    public static FileStamp of(BasicFileAttributes file) {
        return new FileStamp(file.size(), file.lastModifiedTime().to(TimeUnit.MICROSECONDS), "");
    }
}
