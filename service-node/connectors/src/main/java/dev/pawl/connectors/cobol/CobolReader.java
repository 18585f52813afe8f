package dev.pawl.connectors.cobol;

import com.google.common.base.CharMatcher;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueWriter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the files of a source by its copybook. */
final class CobolReader implements FormatReader {
    private static final int MOST_COPYBOOK_BYTES = 4 << 20;
    private static final int SHOWN_BYTES = 4096;

    private final SourceSpec source;
    private @Nullable RecordPlan plan;

    CobolReader(SourceSpec source) {
        this.source = source;
    }

    @Override
    public Optional<RowStream> open(InputFile file) throws IOException {
        if (plan == null) {
            plan = new RecordPlan(copybook(), source.layout(), this::wantsText);
        }
        List<Field> stored = plan.fields();
        List<Field> named = source.columns().named(Field.names(stored), "the copybook", ", or make it a FILLER");
        // Only a declared column gives up its own type, which is what the table's conversion starts from.
        List<Field> fields = IntStream.range(0, stored.size())
                .mapToObj(at -> source.columns().declared().contains(named.get(at))
                        ? named.get(at)
                        : new Field(named.get(at).name(), stored.get(at).type()))
                .toList();
        InputStream bytes = file.open();
        try {
            RecordInput input = new RecordInput(bytes, file.name(), plan, source.layout());
            if (!input.begin() && !source.allowsEmpty()) {
                throw file.empty();
            }
            Conversion conversion = new Conversion(fields, source.style());
            return Optional.of(new Rows(input, plan, stored, file.name())
                    .map(fields, batch -> conversion.apply(withoutZeroDates(batch, named), source.rejects())));
        } catch (IOException | RuntimeException e) {
            bytes.close();
            throw e;
        }
    }

    /** Zeros are how programs write that there is no date. */
    private static Batch withoutZeroDates(Batch batch, List<Field> wanted) {
        List<Column> columns = new ArrayList<>(batch.columns());
        for (int at = 0; at < columns.size(); at++) {
            if (wanted.get(at).type().kind() == DataType.Kind.DATE
                    || wanted.get(at).type().kind() == DataType.Kind.TIMESTAMP) {
                Column stored = batch.column(at);
                columns.set(at, new Column(stored.type(), batch.size()));
                for (int row = 0; row < batch.size(); row++) {
                    boolean zeros = !stored.isNull(row)
                            && CharMatcher.is('0').matchesAllOf(ValueWriter.PLAIN.text(stored, row));
                    if (zeros) {
                        columns.get(at).addNull();
                    } else {
                        columns.get(at).addFrom(stored, row);
                    }
                }
            }
        }
        return new Batch(batch.fields(), columns, batch.size(), batch.origin());
    }

    private boolean wantsText(String column) {
        return source.columns().isTyped(column)
                && switch (source.columns().field(column).type().kind()) {
                    case TEXT, DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> true;
                    case INTEGER, DECIMAL, REAL, DOUBLE, BOOLEAN, BINARY -> false;
                };
    }

    private Item copybook() throws IOException {
        String given = source.layout().get(Cobol.COPYBOOK).orElseThrow();
        if (given.contains("\n")) {
            return Copybook.read(given, "copybook");
        }
        Path file = source.host().find("copybook", given);
        if (Files.size(file) > MOST_COPYBOOK_BYTES) {
            throw new SessionException("the copybook " + given + " is larger than the limit of 4 MiB");
        }
        return Copybook.read(new String(Files.readAllBytes(file), StandardCharsets.UTF_8), given);
    }

    private final class Rows implements RowStream {
        private final RecordInput input;
        private final RecordPlan plan;
        private final List<Field> fields;
        private final String file;
        private final Part.Reading record;

        Rows(RecordInput input, RecordPlan plan, List<Field> fields, String file) {
            this.input = input;
            this.plan = plan;
            this.fields = fields;
            this.file = file;
            this.record = new Part.Reading(new Batch.Builder(fields));
        }

        @Override
        public List<Field> fields() {
            return fields;
        }

        @Override
        public @Nullable Batch next() throws IOException {
            while (!record.rows.isFull() && input.next(record)) {
                try {
                    int end = plan.whole.read(record, 0);
                    // A fixed record has room for a whole table, in which the entries that are not used hold anything.
                    if (end < record.length
                            && !isFixed()
                            && !plan.page.isUnset(record.bytes, record.start + end, record.length - end)) {
                        throw new Part.Misfit(
                                end,
                                () -> "the record has %d bytes, and the copybook describes %d"
                                        .formatted(record.length, end));
                    }
                    record.rows.endRow(input.number, record.length);
                } catch (Part.Misfit misfit) {
                    record.rows.dropRow();
                    source.rejects()
                            .reject(
                                    "%s: record %d, offset %d"
                                            .formatted(file, input.number, input.offset + misfit.offset()),
                                    misfit.getMessage(),
                                    HexFormat.of()
                                            .withUpperCase()
                                            .formatHex(
                                                    record.bytes,
                                                    record.start,
                                                    record.start + Math.min(record.length, SHOWN_BYTES)));
                }
            }
            return record.rows.size() == 0 ? null : record.rows.build(file + ": record ");
        }

        @Override
        public void close() throws IOException {
            record.misfits.forEach((view, count) -> source.host()
                    .log("In %s, %s is NULL in %d records that it does not fit; redefines can say when it must"
                            .formatted(file, view, count)));
            input.close();
        }

        private boolean isFixed() {
            return source.layout().get(Cobol.RECORD_FORMAT).orElse(Cobol.RecordFormat.FIXED)
                    == Cobol.RecordFormat.FIXED;
        }
    }
}
