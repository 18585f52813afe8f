package dev.pawl.spi.text;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.RecordKind;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The records of one kind, out of a file that has several. Where the columns leave the prefix out, so does this. */
public final class KindRecords extends Records {
    /** Which way a record fits its kind's columns. */
    public enum Fit {
        WITH_PREFIX,
        WITHOUT_PREFIX,
        EITHER,
        NEITHER
    }

    private final DelimitedRecords all;
    private final RecordKind kind;
    private final RecordKind.Chooser chooser;
    private final Function<Records, Fit> fits;
    private final boolean byField;
    private final Runnable whenEmpty;
    private @Nullable Boolean prefixColumn;
    private boolean anyRecord;
    private final String file;
    private final boolean isGuessed;
    private long agreeing;
    private long contrary;

    /**
     * @param byField whether the prefix is a field, and not the start of the only one
     * @param shows is asked of each record, unless the source says whether its first column holds the prefix
     */
    public KindRecords(
            DelimitedRecords all, SourceSpec source, String file, boolean byField, Function<Records, Fit> shows) {
        this.all = all;
        this.kind = Objects.requireNonNull(source.layout().kind());
        this.chooser = kind.chooser(StandardCharsets.UTF_8);
        this.byField = byField;
        this.fits = shows;
        this.file = file;
        this.whenEmpty = () -> {
            if (!source.allowsEmpty()) {
                throw InputFile.empty(file);
            }
        };
        if (kind.prefixColumn() != null) {
            prefixColumn = kind.prefixColumn();
        } else if (kind.prefix().isEmpty()) {
            prefixColumn = true;
        } else if (!canHold(source.columns().declared().get(0), kind.prefix())) {
            prefixColumn = false;
        }
        isGuessed = prefixColumn == null;
    }

    @Override
    public boolean next() throws IOException {
        while (all.next()) {
            if (all.isBlank()) {
                continue;
            }
            anyRecord = true;
            int found = chooser.kindOf(all.bytes, all.starts[0], all.ends[0]);
            if (kind.takes(found)) {
                take(found);
                return true;
            }
        }
        if (!anyRecord) {
            whenEmpty.run();
        }
        // The record that it went by may have been the bad one.
        if (contrary > 0 && contrary * 10 >= agreeing) {
            throw doubt("");
        }
        return false;
    }

    @Override
    public String text() {
        return all.text();
    }

    /** Its prefix shows that it is a record. */
    @Override
    public boolean isBlank() {
        return false;
    }

    @Override
    public void close() throws IOException {
        all.close();
    }

    private void take(int found) {
        bytes = all.bytes;
        line = all.line;
        ended = all.ended;
        fault = found < 0 ? kind.noKind() : all.fault;
        if (isGuessed && fault == null) {
            weigh(fits.apply(all));
        }
        int dropped = fault == null && Boolean.FALSE.equals(prefixColumn)
                ? chooser.prefixes().get(found).length
                : 0;
        if (byField && dropped > 0 && all.ends[0] - all.starts[0] > dropped) {
            fault = kind.noKind();
        }
        count = 0;
        for (int field = byField && dropped > 0 ? 1 : 0; field < all.count; field++) {
            add(all.starts[field] + (field == 0 ? dropped : 0), all.ends[field], all.quoted[field]);
        }
    }

    private void weigh(Fit fit) {
        if (fit == Fit.WITH_PREFIX || fit == Fit.WITHOUT_PREFIX) {
            prefixColumn = prefixColumn == null ? Boolean.valueOf(fit == Fit.WITH_PREFIX) : prefixColumn;
            boolean agrees = prefixColumn == (fit == Fit.WITH_PREFIX);
            agreeing += agrees ? 1 : 0;
            contrary += agrees ? 0 : 1;
            fault = agrees
                    ? null
                    : "the record is of another length than the first of its kind. If that one is the bad"
                            + " one, set prefix-column";
        } else if (prefixColumn == null && fit == Fit.EITHER) {
            throw doubt(":" + line);
        } else if (prefixColumn == null) {
            fault = "the record does not fit the columns of its kind, with its prefix or without";
        }
    }

    private SessionException doubt(String where) {
        return new SessionException(("%s%s: the records that start with %s do not show whether their first column holds"
                        + " that prefix; in their kind, set prefix-column: true if it does, or prefix-column: false")
                .formatted(file, where, kind.prefix()));
    }

    private static boolean canHold(Field column, String prefix) {
        try {
            ValueReader.PLAIN.read(prefix, new Column(column.type(), 1));
            return column.type().kind() != DataType.Kind.BOOLEAN;
        } catch (BadValue other) {
            return false;
        }
    }
}
