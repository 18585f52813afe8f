package dev.pawl.spi.location;

/**
 * Tells one version of a file from another.
 *
 * @param tag what else the location knows a version by, such as an ETag; empty if nothing
 */
public record FileStamp(long size, long modifiedMicros, String tag) {}
