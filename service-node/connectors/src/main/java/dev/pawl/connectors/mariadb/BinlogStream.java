package dev.pawl.connectors.mariadb;

import dev.pawl.connectors.mariadb.BinlogCommits.Stretch;
import dev.pawl.connectors.mariadb.BinlogDump.Placed;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Boundary;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.capture.LogCursor;
import dev.pawl.spi.capture.LogPosition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The committed changes of the captured tables in a binary log. It gives one event's entries at a time, because what
 * an event means depends on the definitions and tokens that the ones before it have been through.
 */
final class BinlogStream implements ChangeStream {
    private static final long STRICT = 3 << 21;
    private static final int MOST_SHOWN = 300;
    private static final List<Entry> ALIVE =
            List.of(listener -> listener.boundary(Boundary.HEARTBEAT, Optional.empty()));

    private final BinlogCapture capture;
    private final LogCursor cursors;
    private final List<Table> tables;
    private final BinlogText text;
    private final BinlogStatements statements;
    private final List<BinlogRows> rows = new ArrayList<>();
    private final Map<Long, Integer> tablesByNumber = new HashMap<>();
    private final BinlogCommits commits;
    private final BinlogDump dump;
    private @Nullable Stretch telling;
    private long fileBegun;

    BinlogStream(BinlogCapture capture, LogCursor cursors, int readerId) throws IOException {
        this.capture = capture;
        this.cursors = cursors;
        this.tables = capture.tables();
        this.text = new BinlogText(capture);
        this.statements = new BinlogStatements(capture);
        for (int table = 0; table < tables.size(); table++) {
            rows.add(new BinlogRows(tables.get(table), table, new BinlogTable(cursors.definition(table)), text));
        }
        this.commits = new BinlogCommits(capture, cursors.mark(), false);
        this.dump = new BinlogDump(capture, cursors.mark(), readerId);
    }

    @Override
    public List<Entry> poll(long nanos) throws IOException {
        if (telling != null) {
            return tell(telling);
        }
        Optional<Placed> next = dump.poll(nanos);
        if (next.isEmpty()) {
            return List.of();
        }
        fileBegun = next.get().fileBegun();
        Stretch stretch = commits.accept(next.get()).orElse(null);
        if (stretch == null) {
            return ALIVE;
        } else if (stretch.events().isEmpty()) {
            return List.of(end(stretch));
        }
        telling = stretch;
        tablesByNumber.clear();
        return List.of(listener -> listener.boundary(Boundary.BEGIN, Optional.of(stretch.start())));
    }

    /** The server keeps its log for a set time, whoever has read it. */
    @Override
    public void acknowledge(LogPosition position) {}

    @Override
    public void close() throws IOException {
        dump.close();
        commits.close();
        if (telling != null) {
            telling.events().close();
        }
    }

    private Entry end(Stretch stretch) {
        return listener -> {
            cursors.note(fileBegun, commits.gtid());
            listener.boundary(Boundary.END, Optional.of(stretch.end()));
        };
    }

    private List<Entry> tell(Stretch stretch) throws IOException {
        BinlogEvent event = stretch.events().next().orElse(null);
        if (event == null) {
            stretch.events().close();
            telling = null;
            return List.of(end(stretch));
        }
        List<Entry> entries = switch (event.kind()) {
            case TABLE -> describe(event);
            case STATEMENT -> statement(event, stretch);
            case INSERT, UPDATE, DELETE, PARTIAL_UPDATE ->
                changes(event, stretch.events().wasUndone());
            default ->
                throw new SessionException("the binary log has an incident, or an event that Pawl cannot read"
                        + " (of type " + event.type + "), at " + stretch.start() + ", so changes may be"
                        + " missing; " + Capture.RESET);
        };
        return entries.isEmpty() ? ALIVE : entries;
    }

    private List<Entry> describe(BinlogEvent event) throws IOException {
        List<String> name = BinlogRows.tableName(event);
        int table = capture.find(name.get(0), name.get(1));
        tablesByNumber.put(event.tableNumber(), table);
        if (cursors.isFollowed(table)) {
            rows.get(table).describe(event);
        }
        return List.of();
    }

    private List<Entry> changes(BinlogEvent event, boolean undone) throws IOException {
        int table = Objects.requireNonNull(tablesByNumber.get(event.tableNumber()));
        boolean counts = cursors.isFollowed(table)
                && !(undone && rows.get(table).definition().rollsBack());
        return counts ? rows.get(table).read(event) : List.of();
    }

    private List<Entry> statement(BinlogEvent event, Stretch stretch) throws IOException {
        BinlogEvent.Statement logged = event.statement();
        String written = text.statement(logged);
        SqlWords words = SqlWords.of(written, logged.sqlMode());
        // MariaDB's way to set a variable for one statement, which may be its sql_mode.
        boolean ownSettings = words.take("set statement") && words.seek("for");
        boolean strict = !ownSettings && (logged.sqlMode() & STRICT) != 0;
        String shown = "`" + (written.length() > MOST_SHOWN ? written.substring(0, MOST_SHOWN) + "..." : written) + "`";
        List<Entry> entries = new ArrayList<>();
        for (BinlogStatements.Effect effect :
                statements.effects(words.copy(), logged.database(), event, stretch.end())) {
            int table = effect.table();
            String start = "changes of " + tables.get(table).id() + " cannot be followed past " + shown + ", which ";
            if (!cursors.isFollowed(table)) {
                continue;
            }
            switch (effect.kind()) {
                case EMPTIES -> entries.add(listener -> listener.truncate(table));
                case ALTERS ->
                    alter(table, effect.detail(), strict)
                            .ifPresent(harm -> entries.add(listener -> listener.stop(start + harm, stretch.end())));
                case REPAIRS -> {
                    if (!rows.get(table).definition().rollsBack()) {
                        throw new SessionException(start + "may lose rows; " + Capture.RESET);
                    }
                }
                case ESCAPES -> throw new SessionException(start + effect.detail() + "; " + Capture.RESET);
            }
        }
        return entries;
    }

    private Optional<String> alter(int table, String statement, boolean strict) {
        BinlogCapture.refuseCascades(tables.get(table), SqlWords.of(statement));
        BinlogTable definition = rows.get(table).definition();
        Optional<String> harm = definition.alter(SqlWords.of(statement), strict);
        rows.set(table, new BinlogRows(tables.get(table), table, definition, text));
        cursors.alter(table, statement);
        return harm;
    }
}
