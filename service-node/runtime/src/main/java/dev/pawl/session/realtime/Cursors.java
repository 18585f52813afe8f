package dev.pawl.session.realtime;

import dev.pawl.spi.capture.LogCursor;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.RestartToken;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/**
 * Where the stream is, and which sinks want which tables' changes there. The stream starts at the oldest restart token.
 * A sink that is further on with a table gets none of its changes until the stream has passed its own token.
 *
 * <p>The stream's place is its last mark, from which it could start again, and the number of each table's changes
 * since. Counting does not depend on changes having places of their own, which the rows of one COPY do not.
 */
public final class Cursors implements LogCursor {
    /** One sink's token for one table. */
    private static final class Cursor {
        private final int sink;
        private final int table;
        private final RestartToken token;
        private LogPosition from;
        private long toSkip;
        private boolean reached;
        private boolean open;

        Cursor(int sink, int table, RestartToken token) {
            this.sink = sink;
            this.table = table;
            this.token = token;
            this.from = LogPosition.parse(token.getPosition());
            this.toSkip = token.getChangesAfter();
        }
    }

    private final List<String> tables;
    private final List<Cursor> cursors = new ArrayList<>();
    private final List<List<String>> definitions = new ArrayList<>();
    private final long[] changes;
    private List<List<String>> definitionsAtMark;
    private LogPosition mark;
    private int closed;
    private long fileBegun;
    private String gtids = "";

    /** @param tokens for each sink, a token for every table */
    Cursors(List<String> tables, List<Map<String, RestartToken>> tokens) {
        this.tables = tables;
        this.changes = new long[tables.size()];
        for (int table = 0; table < tables.size(); table++) {
            List<Cursor> ofTable = new ArrayList<>();
            for (int sink = 0; sink < tokens.size(); sink++) {
                ofTable.add(new Cursor(
                        sink, table, Objects.requireNonNull(tokens.get(sink).get(tables.get(table)))));
            }
            definitions.add(oldest(ofTable).token.getDefinitionList());
            cursors.addAll(ofTable);
        }
        closed = cursors.size();
        definitionsAtMark = List.copyOf(definitions);
        mark = oldest(cursors).from;
    }

    static String show(RestartToken token) {
        return RestartTokens.point(token).shown();
    }

    @Override
    public LogPosition mark() {
        return mark;
    }

    @Override
    public List<String> definition(int table) {
        return definitions.get(table);
    }

    /** The places of the tokens that are further on than the start. */
    SortedSet<LogPosition> ahead() {
        SortedSet<LogPosition> ahead = new TreeSet<>();
        cursors.stream().map(cursor -> cursor.from).filter(mark::isBefore).forEach(ahead::add);
        return ahead;
    }

    /** Replaces each token's place by one that the stream will have as a mark, with no transaction in between. */
    void align(UnaryOperator<LogPosition> alignment) {
        cursors.forEach(cursor -> cursor.from = alignment.apply(cursor.from));
    }

    void moveTo(LogPosition next) {
        // A heartbeat can repeat the start of a transaction that has just ended.
        if (mark.isBefore(next)) {
            mark = next;
            Arrays.fill(changes, 0);
            definitionsAtMark = List.copyOf(definitions);
        }
    }

    @Override
    public void note(long fileBegun, String gtids) {
        this.fileBegun = fileBegun;
        this.gtids = gtids;
    }

    /** Counts a change, after the sinks that {@link #wanted} names have been given it. */
    void count(int table) {
        changes[table]++;
        if (closed > 0) {
            cursors.stream()
                    .filter(cursor -> cursor.table == table && cursor.reached && !cursor.open)
                    .forEach(cursor -> cursor.toSkip--);
        }
    }

    @Override
    public boolean isFollowed(int table) {
        return cursors.stream().anyMatch(cursor -> cursor.table == table && cursor.reached);
    }

    @Override
    public void alter(int table, String statement) {
        List<String> longer = new ArrayList<>(definitions.get(table));
        longer.add(statement);
        definitions.set(table, longer);
    }

    /** Whether a sink has been caught up with. Changes that were gathered for the others must go to them first. */
    boolean canOpen() {
        boolean any = false;
        for (int at = 0; closed > 0 && at < cursors.size(); at++) {
            Cursor cursor = cursors.get(at);
            cursor.reached = !mark.isBefore(cursor.from);
            any |= cursor.reached && !cursor.open && cursor.toSkip == 0;
        }
        return any;
    }

    void open() {
        cursors.forEach(cursor -> cursor.open = cursor.reached && cursor.toSkip == 0);
        closed = (int) cursors.stream().filter(cursor -> !cursor.open).count();
    }

    /** The tables whose changes a sink wants now. */
    BitSet wanted(int sink) {
        BitSet wanted = new BitSet();
        cursors.stream()
                .filter(cursor -> cursor.sink == sink && cursor.open)
                .forEach(cursor -> wanted.set(cursor.table));
        return wanted;
    }

    boolean isWanted(int table) {
        return closed == 0 || cursors.stream().anyMatch(cursor -> cursor.table == table && cursor.open);
    }

    /** Puts a sink's tokens, as they are here in the stream, in place of all that its state has. */
    void write(int sink, RealTimeState.Builder state) {
        state.clearTokens().putAllTokens(tokens(sink));
    }

    Map<String, RestartToken> tokens(int sink) {
        Map<String, RestartToken> tokens = new LinkedHashMap<>();
        for (Cursor cursor : cursors) {
            if (cursor.sink == sink) {
                tokens.put(tables.get(cursor.table), cursor.open ? here(cursor) : cursor.token);
            }
        }
        return tokens;
    }

    private RestartToken here(Cursor cursor) {
        return cursor.token.toBuilder()
                .setPosition(mark.toString())
                .setChangesAfter(changes[cursor.table])
                .setFileBegun(fileBegun == 0 ? cursor.token.getFileBegun() : fileBegun)
                .setGtids(gtids.isEmpty() ? cursor.token.getGtids() : gtids)
                .clearDefinition()
                .addAllDefinition(definitionsAtMark.get(cursor.table))
                .build();
    }

    private static Cursor oldest(List<Cursor> cursors) {
        return cursors.stream().min(Comparator.comparing(cursor -> cursor.from)).orElseThrow();
    }
}
