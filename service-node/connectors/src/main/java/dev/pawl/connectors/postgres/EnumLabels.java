package dev.pawl.connectors.postgres;

import dev.pawl.spi.capture.Capture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The labels of one enum, wherever it is within a column's type. A label that was added and renamed between two looks
 * at the catalog shows only in the log's values.
 */
final class EnumLabels {
    private static final long FIRST_USER_OID = 16_384;
    // Through JSON, where a column is not in every version.
    private static final String PARTS = """
            WITH t AS (SELECT * FROM pg_type WHERE oid = CAST(? AS oid))
            SELECT 'ENUM', oid, 0 FROM t WHERE typtype = 'e'
            UNION ALL SELECT 'BASE', typbasetype, 0 FROM t WHERE typbasetype <> 0
            UNION ALL SELECT 'ELEMENT', typelem, 0 FROM t WHERE typelem <> 0
            UNION ALL SELECT 'BOUND', rngsubtype, 0 FROM t, pg_range r
                WHERE t.oid IN (rngtypid, CAST(to_jsonb(r) ->> 'rngmultitypid' AS oid))
            UNION ALL SELECT 'FIELD', atttypid, row_number() OVER (ORDER BY attnum) - 1 FROM t, pg_attribute
                WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped""";
    private static final String LABELS = "SELECT enumlabel FROM pg_enum WHERE enumtypid = CAST(? AS oid)";

    private enum Kind {
        ENUM,
        BASE,
        ELEMENT,
        BOUND,
        FIELD
    }

    private record Part(Kind kind, long type, int position) {
        Stream<String> of(String whole) {
            return switch (kind) {
                case ENUM, BASE -> Stream.of(whole);
                case ELEMENT -> PostgresLiteral.elements(whole).stream();
                case BOUND -> PostgresLiteral.bounds(whole).stream();
                case FIELD ->
                    PostgresLiteral.fields(whole).stream()
                            .skip(position)
                            .limit(1)
                            .filter(Objects::nonNull);
            };
        }
    }

    private final Capture capture;
    private final long oid;
    private final Function<String, Stream<String>> labelsIn;
    private final Set<String> known = new HashSet<>();

    private EnumLabels(Capture capture, long oid, Function<String, Stream<String>> labelsIn) {
        this.capture = capture;
        this.oid = oid;
        this.labelsIn = labelsIn;
    }

    static List<EnumLabels> within(Capture capture, long type) throws IOException {
        return within(capture, type, Stream::of);
    }

    private static List<EnumLabels> within(Capture capture, long type, Function<String, Stream<String>> valuesIn)
            throws IOException {
        if (type < FIRST_USER_OID) {
            return List.of();
        }
        List<EnumLabels> found = new ArrayList<>();
        for (Part part : capture.ask(connection -> PostgresTable.rows(
                connection,
                PARTS,
                type,
                row -> new Part(Kind.valueOf(row.getString(1)), row.getLong(2), row.getInt(3))))) {
            if (part.kind() == Kind.ENUM) {
                found.add(new EnumLabels(capture, type, valuesIn));
            } else {
                found.addAll(within(capture, part.type(), valuesIn.andThen(values -> values.flatMap(part::of))));
            }
        }
        return found;
    }

    /** A label in the column's value that the enum does not have. */
    Optional<String> strangerIn(String value) throws IOException {
        if (labelsIn.apply(value).allMatch(known::contains)) {
            return Optional.empty();
        }
        known.addAll(capture.ask(connection -> PostgresTable.rows(connection, LABELS, oid, row -> row.getString(1))));
        return labelsIn.apply(value).filter(label -> !known.contains(label)).findFirst();
    }
}
