package dev.pawl.spi.stream;

/**
 * What a source reads.
 *
 * @param source its name, for messages
 * @param name under which the broker keeps a topic's messages for this session, also between its runs
 * @param readAheadBytes how much may be fetched before it is asked for; 0 where that would keep it from another
 * partition
 */
public record Subscription(String source, StreamName from, String name, int readAheadBytes) {}
