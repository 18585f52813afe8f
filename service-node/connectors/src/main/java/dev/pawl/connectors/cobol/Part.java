package dev.pawl.connectors.cobol;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A stretch of a record, which fills some columns that follow each other. */
sealed interface Part {
    /** The most bytes that it takes. */
    int size();

    /**
     * Adds a value to each of its columns, and gives the offset after it.
     *
     * @throws Misfit if the record's bytes are not what it describes
     */
    int read(Reading record, int offset);

    /** The record at hand, and the row that it becomes. */
    final class Reading {
        final Batch.Builder rows;
        /** For each item that shares its bytes, the records that it did not fit. */
        final Map<String, Long> misfits = new TreeMap<>();

        byte[] bytes = {};
        int start;
        int length;
        /** Whether an item is being tried, with nothing to say that it applies. */
        boolean trying;

        Reading(Batch.Builder rows) {
            this.rows = rows;
        }

        void setNull(int fromColumn, int toColumn) {
            for (int column = fromColumn; column < toColumn; column++) {
                rows.column(column).truncate(rows.size());
                rows.column(column).addNull();
            }
        }
    }

    /** Bytes that are not what the copybook says. */
    final class Misfit extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final transient Supplier<String> reason;
        private final int offset;

        Misfit(int offset, Supplier<String> reason) {
            super(null, null, false, false);
            this.offset = offset;
            this.reason = reason;
        }

        /** Within the record. */
        int offset() {
            return offset;
        }

        @Override
        public String getMessage() {
            return reason.get();
        }
    }

    record Filler(int size) implements Part {
        @Override
        public int read(Reading record, int offset) {
            return offset + size;
        }
    }

    record Value(String name, int column, ItemReader reader) implements Part {
        @Override
        public int size() {
            return reader.picture().size();
        }

        @Override
        public int read(Reading record, int offset) {
            if (offset + size() > record.length) {
                throw new Misfit(
                        offset,
                        () -> "the record has %d bytes, and %s ends at byte %d"
                                .formatted(record.length, name, offset + size()));
            }
            int from = record.start + offset;
            try {
                reader.read(record.bytes, from, record.trying, record.rows.column(column));
            } catch (BadValue e) {
                throw new Misfit(
                        offset,
                        () -> "%s X'%s' %s"
                                .formatted(
                                        name,
                                        HexFormat.of()
                                                .withUpperCase()
                                                .formatHex(record.bytes, from, from + Math.min(size(), 40)),
                                        e.getMessage()));
            }
            return offset + size();
        }
    }

    record Group(List<Part> parts, int size) implements Part {
        @Override
        public int read(Reading record, int offset) {
            int next = offset;
            for (Part part : parts) {
                next = part.read(record, next);
            }
            return next;
        }
    }

    /**
     * What follows it starts after the entries that are there.
     *
     * @param columns the first of each entry, and then the one after the last
     */
    record Table(String name, List<Part> entries, List<Integer> columns, int least, Value count, int size)
            implements Part {
        @Override
        public int read(Reading record, int offset) {
            Column counted = record.rows.column(count.column());
            int row = record.rows.size();
            long number = counted.isNull(row) ? -1 : counted.isWide(row) ? Long.MAX_VALUE : counted.number(row);
            if (number < least || number > entries.size()) {
                throw new Misfit(
                        offset,
                        () -> "%s is %s, and %s occurs %d to %d times"
                                .formatted(
                                        count.name(), number < 0 ? "no count" : number, name, least, entries.size()));
            }
            int next = offset;
            for (int entry = 0; entry < number; entry++) {
                next = entries.get(entry).read(record, next);
            }
            record.setNull(columns.get((int) number), columns.get(entries.size()));
            return next;
        }
    }

    /** @param applies null where it is read if it fits */
    record View(
            String name,
            Part part,
            int fromColumn,
            int toColumn,
            @Nullable Predicate<Reading> applies) {}

    /** Items that share their bytes. One that does not apply has NULL in its columns, and at least one must apply. */
    record Overlay(List<View> views, int size) implements Part {
        @Override
        public int read(Reading record, int offset) {
            int end = -1;
            Misfit furthest = null;
            for (View view : views) {
                boolean wasTrying = record.trying;
                record.trying |= view.applies() == null;
                try {
                    if (view.applies() == null || view.applies().test(record)) {
                        end = Math.max(end, view.part().read(record, offset));
                        continue;
                    }
                } catch (Misfit misfit) {
                    if (view.applies() != null) {
                        throw misfit;
                    }
                    furthest = furthest == null || misfit.offset() >= furthest.offset() ? misfit : furthest;
                    record.misfits.merge(view.name(), 1L, Long::sum);
                } finally {
                    record.trying = wasTrying;
                }
                record.setNull(view.fromColumn(), view.toColumn());
            }
            if (end < 0) {
                Misfit cause = furthest;
                throw new Misfit(
                        cause == null ? offset : cause.offset(),
                        () -> (cause == null ? "" : cause.getMessage() + ", and so ") + "the record is none of "
                                + views.stream().map(View::name).collect(Collectors.joining(", ")));
            }
            return offset + size;
        }
    }
}
