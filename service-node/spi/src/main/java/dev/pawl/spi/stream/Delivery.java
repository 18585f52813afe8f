package dev.pawl.spi.stream;

import org.jspecify.annotations.Nullable;

/**
 * A message that has come.
 *
 * @param id the same when it comes again, and that of no other message
 * @param properties a JSON object
 * @param sentMillis 0 if that is not known
 * @param fault why it cannot be a row, as in "has bytes that are not UTF-8"; empty if it can
 */
public record Delivery(String id, @Nullable String body, String properties, long sentMillis, String fault) {
    public static Delivery of(String id, String body) {
        return new Delivery(id, body, "{}", 0, "");
    }
}
