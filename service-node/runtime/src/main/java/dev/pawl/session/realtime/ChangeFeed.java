package dev.pawl.session.realtime;

import com.google.common.collect.Maps;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.realtime.Changes.Shape;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Boundary;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.capture.LogPosition;
import dev.pawl.spi.rows.Field;
import dev.pawl.wire.RestartToken;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies a database's changes. They go into the sinks' open transactions a micro-batch at a time, so memory is bounded
 * however large a source transaction is; the sinks commit where one ends.
 */
final class ChangeFeed implements Feed {
    private final SessionContext context;
    private final Capture capture;
    private final List<Sink> sinks;
    private final Mapper mapper;
    private final CommitPolicy policy;
    private final Observer observer;

    ChangeFeed(
            SessionContext context,
            Capture capture,
            List<Sink> sinks,
            Mapper mapper,
            CommitPolicy policy,
            Observer observer) {
        this.context = context;
        this.capture = capture;
        this.sinks = sinks;
        this.mapper = mapper;
        this.policy = policy;
        this.observer = observer;
    }

    @Override
    public void run() throws IOException {
        capture.useOnly(mapper::mayUse);
        Cursors cursors = new ChangeStart(context, capture, sinks, mapper, observer).run();
        observer.wrote("connecting to the log");
        if (!capture.marksBeginnings() && !cursors.ahead().isEmpty()) {
            align(cursors);
        }
        try (ChangeStream stream = capture.open(cursors)) {
            new Streaming(cursors, stream).run();
        }
    }

    @Override
    public void close() {
        capture.close();
    }

    /**
     * A snapshot's place is between two transactions, and which two shows only when they end. So this reads ahead once,
     * for the last end at or before each token.
     */
    private void align(Cursors cursors) throws IOException {
        SortedSet<LogPosition> ahead = cursors.ahead();
        NavigableSet<LogPosition> ends = new TreeSet<>(List.of(cursors.mark()));
        LogPosition last = cursors.mark();
        Marks marks = new Marks(last);
        try (ChangeStream stream = capture.open(cursors)) {
            while (!ahead.isEmpty()) {
                context.supervisor().checkStop();
                List<ChangeStream.Entry> records =
                        stream.poll(Duration.ofMillis(500).toNanos());
                if (records.isEmpty()) {
                    capture.probe();
                }
                for (ChangeStream.Entry record : records) {
                    record.tell(marks);
                    LogPosition end = marks.last;
                    if (!ahead.headSet(end).isEmpty()) {
                        ahead.headSet(end).clear();
                        ends.add(last);
                    }
                    last = end;
                }
            }
        }
        cursors.align(position -> Objects.requireNonNull(ends.floor(position)));
    }

    /** Hears nothing but the stream's place. */
    private static final class Marks implements ChangeStream.Listener {
        private LogPosition last;

        Marks(LogPosition start) {
            last = start;
        }

        @Override
        public void boundary(Boundary boundary, Optional<LogPosition> mark) {
            last = mark.orElse(last);
        }

        @Override
        public void change(int table, ChangeStream.Row row) {}

        @Override
        public void truncate(int table) {}

        @Override
        public void stop(String cause, LogPosition after) {}
    }

    private static String show(Table table, Map<String, RestartToken> tokens) {
        return table.source().name() + "=" + Cursors.show(Objects.requireNonNull(tokens.get(table.id())));
    }

    private final class Streaming implements ChangeStream.Listener {
        private static final long POLL_NANOS = 50_000_000;
        /** Also with no changes, tokens move on this often, so that the source can let go of its log. */
        private static final long QUIET_NANOS = 2_000_000_000;

        private final Cursors cursors;
        private final ChangeStream stream;
        private final List<Table> tables = capture.tables();
        private final Sink slowest = sinks.get(sinks.size() - 1);
        private final ChangeShapes shapes = new ChangeShapes(capture, sinks, mapper);
        private final Changes changes;
        private final LargeValues largeValues;

        private boolean inTransaction;
        private boolean heard;
        private long uncommitted;
        private long oldestChangeMillis;
        private long firstUncommitted;
        private long lastChange = System.nanoTime();
        private long lastCommit = lastChange;
        private long lastRecord = lastChange;
        private long lastProbe = lastChange - QUIET_NANOS;
        /** Once the stream is here with no change on the way, the source really is idle. */
        private @Nullable LogPosition caughtUp;

        Streaming(Cursors cursors, ChangeStream stream) throws IOException {
            this.cursors = cursors;
            this.stream = stream;
            this.changes = new Changes(
                    tables.stream().map(Table::id).toList(),
                    shapes.current(),
                    slowest.reader().getRowsRead());
            this.largeValues = new LargeValues(capture, sinks, mapper, cursors);
        }

        void run() throws IOException {
            openCursors();
            while (!isOver()) {
                long wait = uncommitted == 0 || inTransaction
                        ? POLL_NANOS
                        : firstUncommitted + policy.flushNanos() - System.nanoTime();
                for (ChangeStream.Entry record : poll(Math.min(wait, POLL_NANOS))) {
                    record.tell(this);
                    if (isFull()) {
                        commit();
                        if (isOver()) {
                            break;
                        }
                    }
                    if (!inTransaction
                            && uncommitted > 0
                            && System.nanoTime() - firstUncommitted >= policy.flushNanos()) {
                        commit();
                    }
                }
                long now = System.nanoTime();
                if (!inTransaction
                        && (uncommitted > 0
                                ? now - firstUncommitted >= policy.flushNanos()
                                : heard && now - lastCommit >= QUIET_NANOS)) {
                    commit();
                }
            }
            commit();
        }

        private List<ChangeStream.Entry> poll(long nanos) throws IOException {
            if (System.nanoTime() - lastProbe >= QUIET_NANOS) {
                capture.probe();
                lastProbe = System.nanoTime();
            }
            List<ChangeStream.Entry> records = stream.poll(nanos);
            if (!records.isEmpty()) {
                heard = true;
                lastRecord = System.nanoTime();
            } else if (System.nanoTime() - lastRecord > capture.longestSilence().toNanos()) {
                throw capture.outage("its log has been silent for "
                        + capture.longestSilence().toSeconds() + " s");
            }
            return records;
        }

        private boolean isFull() {
            return uncommitted >= policy.subPacketRows()
                    || (!inTransaction
                            && uncommitted > 0
                            && uncommitted >= Math.min(policy.commitInterval(), policy.rowsLeft(slowest.reader())));
        }

        private boolean isOver() throws IOException {
            if (inTransaction) {
                return false;
            }
            if (caughtUp == null && policy.hasIdledSince(lastChange)) {
                caughtUp = capture.probe();
            }
            return policy.isOver(slowest.reader())
                    || (caughtUp != null && !cursors.mark().isBefore(caughtUp));
        }

        @Override
        public void boundary(Boundary boundary, Optional<LogPosition> mark) throws IOException {
            if (boundary == Boundary.END) {
                changes.endTransaction();
            }
            if (mark.isPresent() && !(inTransaction && boundary == Boundary.HEARTBEAT)) {
                cursors.moveTo(mark.get());
                openCursors();
            }
            inTransaction = switch (boundary) {
                case BEGIN -> true;
                case END -> false;
                case HEARTBEAT -> inTransaction;
            };
        }

        @Override
        public void change(int table, ChangeStream.Row row) throws IOException {
            if (cursors.isWanted(table)) {
                if (!changes.shape(table).describes(row)) {
                    reshape(table, row.columns());
                }
                changes.add(table, row);
                if (uncommitted == 0) {
                    oldestChangeMillis = row.committedMillis();
                }
                noteChange();
            }
            cursors.count(table);
            openCursors();
            if (changes.isFull()) {
                write();
            }
        }

        @Override
        public void truncate(int table) throws IOException {
            write();
            changes.truncated(table);
            Map<Sink, List<Integer>> emptied = new HashMap<>();
            for (int sink = 0; sink < sinks.size(); sink++) {
                if (cursors.wanted(sink).get(table)) {
                    List<Integer> fed = sinks.get(sink).targets().stream()
                            .filter(target -> mapper.mayRead(target, table))
                            .toList();
                    if (!fed.stream().allMatch(target -> mapper.mirrors(target, table))) {
                        throw refuseTruncate(table);
                    }
                    emptied.put(sinks.get(sink), fed);
                }
            }
            for (Map.Entry<Sink, List<Integer>> each : emptied.entrySet()) {
                if (!each.getValue().isEmpty()) {
                    context.log(tables.get(table).id() + " was truncated, and so are its targets");
                    each.getKey().empty(each.getValue());
                }
                noteChange();
            }
            cursors.count(table);
            openCursors();
        }

        /** What came before is committed, so that the token in the message leaves out nothing but the TRUNCATE. */
        private SessionException refuseTruncate(int table) throws IOException {
            commit();
            cursors.count(table);
            String tokens = tables.stream()
                    .map(each -> " --token " + show(each, cursors.tokens(sinks.size() - 1)))
                    .collect(Collectors.joining());
            return new SessionException(
                    ("%s was truncated, and only a data-driven table that copies it can follow that."
                                    + " Bring its other targets in step, then go on after it with"
                                    + " `pawl reset WORKFLOW%s`")
                            .formatted(tables.get(table).id(), tokens));
        }

        @Override
        public void stop(String cause, LogPosition after) throws IOException {
            commit();
            cursors.moveTo(after);
            String tokens = tables.stream()
                    .map(each -> " --token " + show(each, cursors.tokens(sinks.size() - 1)))
                    .collect(Collectors.joining());
            throw new SessionException(
                    cause + "; " + Capture.RESET + ". Or do the same to the targets yourself, and go on"
                            + " after it with `pawl reset WORKFLOW" + tokens + "`");
        }

        private void noteChange() {
            lastChange = System.nanoTime();
            caughtUp = null;
            if (uncommitted++ == 0) {
                firstUncommitted = lastChange;
            }
        }

        private void reshape(int table, List<String> columns) throws IOException {
            Shape shape = shapes.of(table, columns);
            if (!shape.fields().equals(changes.shape(table).fields())) {
                write();
                context.log("The changes of " + tables.get(table).id() + " now have the columns "
                        + String.join(", ", Field.names(shape.fields())));
            }
            changes.reshape(table, shape);
        }

        private void openCursors() throws IOException {
            if (cursors.canOpen()) {
                write();
                cursors.open();
            }
        }

        private void write() throws IOException {
            if (changes.isEmpty()) {
                return;
            }
            MicroBatch rows = changes.take(largeValues, cursors, (table, place, reason, row) -> {
                if (cursors.wanted(sinks.size() - 1).get(table)) {
                    slowest.reject(table, place, reason, row);
                }
            });
            for (int sink = 0; sink < sinks.size(); sink++) {
                sinks.get(sink).apply(rows.only(cursors.wanted(sink)));
            }
            observer.wrote("reading");
            lastRecord = System.nanoTime();
        }

        private void commit() throws IOException {
            write();
            changes.checkSettled();
            for (int sink = 0; sink < sinks.size(); sink++) {
                int index = sink;
                sinks.get(sink).commit((found, next) -> {
                    cursors.write(index, next);
                    capture.stamp(Maps.transformValues(next.getTokensMap(), RestartTokens::point))
                            .forEach((table, point) -> next.putTokens(table, RestartTokens.stored(point)));
                    return true;
                });
            }

            for (Sink sink : sinks) {
                sink.vouch();
            }
            if (heard) {
                stream.acknowledge(sinks.stream()
                        .flatMap(sink -> sink.state().getTokensMap().values().stream())
                        .map(token -> LogPosition.parse(token.getPosition()))
                        .min(Comparator.naturalOrder())
                        .orElseThrow());
            }
            String checkpoint = tables.stream()
                    .map(table -> show(table, slowest.state().getTokensMap()))
                    .collect(Collectors.joining(" "));
            long lag =
                    uncommitted == 0 || oldestChangeMillis == 0 ? 0 : System.currentTimeMillis() - oldestChangeMillis;
            List<Long> positions = tables.stream()
                    .map(table -> LogPosition.parse(
                                    slowest.state().getTokensOrThrow(table.id()).getPosition())
                            .number())
                    .toList();
            observer.committed(checkpoint, positions, Math.max(0, lag));
            lastCommit = System.nanoTime();
            lastRecord = uncommitted > 0 ? lastCommit : lastRecord;
            lastChange = uncommitted > 0 ? lastCommit : lastChange;
            uncommitted = 0;
            oldestChangeMillis = 0;
        }
    }
}
