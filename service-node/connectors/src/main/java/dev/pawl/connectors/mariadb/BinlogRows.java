package dev.pawl.connectors.mariadb;

import static dev.pawl.connectors.mariadb.BinlogEvent.bytes;
import static dev.pawl.connectors.mariadb.BinlogEvent.little;
import static dev.pawl.connectors.mariadb.BinlogEvent.packed;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.ChangeStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the rows of one table, for as long as it has one definition. Each value is text. */
final class BinlogRows {
    private final Table table;
    private final int index;
    private final BinlogTable definition;
    private final BinlogValues values;
    private final int[] key;
    private final List<String> names;
    private byte[] types = new byte[0];
    private int[] details = new int[0];

    BinlogRows(Table table, int index, BinlogTable definition, BinlogText text) {
        this.table = table;
        this.index = index;
        this.definition = definition;
        this.values = new BinlogValues(table, text);
        this.key = definition.key();
        this.names = definition.columns().stream().map(BinlogColumn::name).toList();
    }

    /** The database and the table that an event describes. */
    static List<String> tableName(BinlogEvent description) {
        return tableName(description.read());
    }

    BinlogTable definition() {
        return definition;
    }

    /** Takes the event that says how the rows after it are stored. */
    void describe(BinlogEvent description) {
        ByteBuffer in = description.read();
        tableName(in);
        types = bytes(in, (int) packed(in));
        packed(in);
        details = new int[types.length];
        Arrays.setAll(details, column -> (int) little(in, BinlogValues.detailLength(types[column] & 0xff)));
        List<BinlogColumn> columns = definition.columns();
        // The server adds columns of its own at the end, for an index on a hash or an expression.
        boolean fits = types.length == columns.size() || (types.length > columns.size() && definition.mayHideColumns());
        for (int column = 0; fits && column < columns.size(); column++) {
            fits = BinlogValues.fits(types[column] & 0xff, columns.get(column));
        }
        if (!fits) {
            throw new SessionException("the rows of " + table.id() + " in the binary log do not fit its definition in"
                    + " the restart token. It was altered with sql_log_bin off, or since the place that `pawl reset`"
                    + " was given; " + Capture.RESET);
        }
    }

    /** A changed key is two changes, which is how restart tokens count it. */
    List<ChangeStream.Entry> read(BinlogEvent event) throws IOException {
        BinlogEvent.Kind kind = event.kind();
        if (kind == BinlogEvent.Kind.PARTIAL_UPDATE) {
            throw partial("binlog_row_value_options");
        }
        ByteBuffer in = event.read().position(8);
        if (event.hasExtraField()) {
            bytes(in, (int) little(in, 2) - 2);
        }
        int width = (int) packed(in);
        BitSet first = present(in, width);
        BitSet second = kind == BinlogEvent.Kind.UPDATE ? present(in, width) : first;
        ByteBuffer rows = event.isCompressed() ? BinlogEvent.wrap(BinlogEvent.inflate(in)) : in;
        long millis = event.seconds * 1000;
        List<ChangeStream.Entry> changes = new ArrayList<>();
        while (rows.hasRemaining()) {
            @Nullable String[] before = kind == BinlogEvent.Kind.INSERT ? null : row(rows, first);
            @Nullable String[] after = kind == BinlogEvent.Kind.DELETE ? null : row(rows, second);
            if (before != null && after != null && haveOneKey(before, after)) {
                changes.add(change(ChangeStream.UPDATE, before, after, millis));
                continue;
            }
            if (before != null) {
                changes.add(change(ChangeStream.DELETE, before, null, millis));
            }
            if (after != null) {
                changes.add(change(ChangeStream.INSERT, null, after, millis));
            }
        }
        return changes;
    }

    private BitSet present(ByteBuffer in, int width) {
        BitSet present = BitSet.valueOf(bytes(in, (width + 7) / 8)).get(0, width);
        if (present.nextClearBit(0) < definition.columns().size()) {
            throw partial("binlog_row_image");
        }
        return present;
    }

    private @Nullable String[] row(ByteBuffer in, BitSet present) throws IOException {
        BitSet nulls = BitSet.valueOf(bytes(in, (present.cardinality() + 7) / 8));
        List<BinlogColumn> columns = definition.columns();
        @Nullable String[] read = new String[columns.size()];
        int nth = 0;
        for (int column = present.nextSetBit(0); column >= 0; column = present.nextSetBit(column + 1)) {
            if (!nulls.get(nth++)) {
                BinlogColumn known = column < columns.size() ? columns.get(column) : BinlogValues.HIDDEN;
                String value = values.read(in, types[column] & 0xff, details[column], known);
                if (column < columns.size()) {
                    read[column] = value;
                }
            }
        }
        return read;
    }

    private boolean haveOneKey(@Nullable String[] before, @Nullable String[] after) {
        for (int column : key) {
            if (!Objects.equals(before[column], after[column])) {
                return false;
            }
        }
        return true;
    }

    private ChangeStream.Entry change(
            String operation, @Nullable String @Nullable [] before, @Nullable String @Nullable [] after, long millis) {
        ChangeStream.Row row = new ChangeStream.Row(names, operation, before, after, millis);
        return listener -> listener.change(index, row);
    }

    private SessionException partial(String setting) {
        return new SessionException("the binary log has only parts of some rows of " + table.id() + ", because a client"
                + " changed " + setting + " for itself. Stop it from doing so, " + Capture.RESET);
    }

    private static List<String> tableName(ByteBuffer in) {
        in.position(8);
        List<String> parts = new ArrayList<>();
        for (int part = 0; part < 2; part++) {
            parts.add(new String(bytes(in, (int) packed(in)), UTF_8));
            in.get();
        }
        return parts;
    }
}
