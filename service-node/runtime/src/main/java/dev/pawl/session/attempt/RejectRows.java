package dev.pawl.session.attempt;

import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.storage.Rejects;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Rejects as the rows of {@code rejects-to}. A text is cut to what its column holds, since it has nowhere else to go.
 */
public final class RejectRows implements RowStream {
    private static final List<String> NAMES = List.of("run_id", "task", "rejected_by", "place", "reason", "row");
    /** Within a spreadsheet's cell. */
    private static final int LONGEST = 32_000;

    private final SessionAttempt attempt;
    private final Rejects.Reader rejects;
    private final List<Field> fields;
    private long number;

    /** @param table the columns of the table, which gets those that it has; none for a file or a new table */
    public RejectRows(SessionAttempt attempt, Place place, List<Field> table, Predicate<String> parts)
            throws IOException {
        this.attempt = attempt;
        this.fields = fields(place, table);
        this.rejects = attempt.rejects().read(parts);
    }

    public static List<Field> fields(Place place, List<Field> table) {
        List<String> names = Field.names(table);
        if (!table.isEmpty() && Field.find(names, "reason") < 0) {
            throw new SessionException(place + ": the table of rejects-to needs the column reason, and gets those of "
                    + String.join(", ", NAMES) + " that it has");
        }
        return NAMES.stream()
                .filter(name -> table.isEmpty() || Field.find(names, name) >= 0)
                .map(name -> {
                    DataType own = table.isEmpty()
                            ? DataType.TEXT
                            : table.get(Field.find(names, name)).type();
                    return new Field(
                            name,
                            name.equals("run_id")
                                    ? DataType.BIGINT
                                    : own.kind() == DataType.Kind.TEXT ? own : DataType.TEXT);
                })
                .toList();
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable Batch next() throws IOException {
        Batch.Builder batch = new Batch.Builder(fields);
        for (RejectedRow row = rejects.next(); row != null; row = batch.isFull() ? null : rejects.next()) {
            List<String> values = List.of(
                    Long.toString(attempt.dispatch().getRunId()),
                    attempt.dispatch().getTask(),
                    row.getBy(),
                    row.getPlace(),
                    row.getReason(),
                    row.getRow());
            for (int at = 0; at < fields.size(); at++) {
                ValueReader.PLAIN.read(
                        fitted(
                                values.get(NAMES.indexOf(fields.get(at).name())),
                                fields.get(at).type()),
                        batch.column(at));
            }
            batch.endRow(++number, row.getSerializedSize());
        }
        return batch.size() == 0 ? null : batch.build("reject ");
    }

    @Override
    public void close() throws IOException {
        rejects.close();
    }

    private static String fitted(String text, DataType type) {
        int most = type.isBytes() && type.precision() > 0 ? Math.min(type.precision(), LONGEST) : LONGEST;
        String plain = text.replaceAll("[\\p{Cc}&&[^\\t\\r\\n]]", "\uFFFD");
        return plain.length() <= most
                ? plain
                : plain.substring(0, Character.isHighSurrogate(plain.charAt(most - 1)) ? most - 1 : most);
    }
}
