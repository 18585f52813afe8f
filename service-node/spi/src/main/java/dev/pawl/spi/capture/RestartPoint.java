package dev.pawl.spi.capture;

import java.util.List;
import java.util.Map;

/**
 * Where the changes of one table go on: a restart token. The runtime commits it with the rows, and reads only the first
 * two parts. The others are the capture's own, and are empty or 0 where it has no use for them.
 *
 * @param changesAfter how many of the table's changes after that place the targets have
 * @param server whose log it points into
 * @param logBegun when the server began that part of its log
 * @param executed a transaction that the server must have run
 * @param definition the statements that made the table what it is there
 * @param catalog other facts of the table
 */
public record RestartPoint(
        String position,
        long changesAfter,
        String server,
        long logBegun,
        String executed,
        List<String> definition,
        Map<String, String> catalog) {
    public static RestartPoint at(String position) {
        return new RestartPoint(position, 0, "", 0, "", List.of(), Map.of());
    }

    public RestartPoint withCatalog(Map<String, String> facts) {
        return new RestartPoint(position, changesAfter, server, logBegun, executed, definition, facts);
    }

    /** As it is shown, and as {@code pawl reset} takes it. */
    public String shown() {
        return position + (changesAfter == 0 ? "" : "+" + changesAfter);
    }
}
