package dev.pawl.session.mapping;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;

/**
 * Functions of one engine that take a text and the name of a type. They read the text as that type, in its source's
 * style, and give it as DuckDB spells such values.
 */
final class Respellings {
    private static final String COMPARED =
            ", which the SQL compares it with; give its column a type in the source's" + " columns";

    private static final String CONSTANT =
            ", which the SQL compares it with; write it without quotes, or give its parameter a type";

    private final DuckDb engine;
    private final Map<Object, String> names = new HashMap<>();

    Respellings(DuckDb engine) {
        this.engine = engine;
    }

    /** The type that holds all that a cast to this one can round or cut; empty for one that has no styles. */
    static Optional<DataType> widest(DataType type) {
        return switch (type.kind()) {
            case INTEGER, DECIMAL -> Optional.of(DataType.NUMERIC);
            case REAL, DOUBLE -> Optional.of(DataType.DOUBLE);
            case DATE, TIMESTAMP -> Optional.of(DataType.TIMESTAMP);
            case TIMESTAMPTZ -> Optional.of(DataType.TIMESTAMPTZ);
            case BOOLEAN, TIME, TEXT, BINARY -> Optional.empty();
        };
    }

    /** @param lenient a bad text gives NULL */
    String forCast(TextStyle style, boolean lenient) {
        return names.computeIfAbsent(
                List.of(style, lenient),
                unused -> register(type -> style, lenient ? Optional.empty() : Optional.of("")));
    }

    String forConstant() {
        return names.computeIfAbsent(CONSTANT, unused -> register(type -> TextStyle.PLAIN, Optional.of(CONSTANT)));
    }

    /** @param origin tells it from others */
    String forComparison(Object origin, Function<DataType, TextStyle> style) {
        return names.computeIfAbsent(origin, unused -> register(style, Optional.of(COMPARED)));
    }

    /** @param advice ends the error for a bad text; empty if that gives NULL */
    private String register(Function<DataType, TextStyle> style, Optional<String> advice) {
        return engine.register(
                List.of("VARCHAR", "VARCHAR"), "VARCHAR", (rows, results) -> respell(style, advice, rows, results));
    }

    private static void respell(
            Function<DataType, TextStyle> style,
            Optional<String> advice,
            DuckDBDataChunkReader rows,
            DuckDBWritableVector results) {
        DuckDBReadableVector texts = rows.vector(0);
        int count = Math.toIntExact(rows.rowCount());
        Optional<DataType> type = DataType.parse(
                        count == 0 ? "" : rows.vector(1).getString(0))
                .filter(named -> widest(named).isPresent());
        ValueReader reader = type.map(style).map(ValueReader::new).orElse(ValueReader.PLAIN);
        Column values = new Column(type.orElse(DataType.TEXT), count);
        for (int row = 0; row < count; row++) {
            String text = texts.isNull(row) ? null : texts.getString(row);
            try {
                if (text == null) {
                    values.addNull();
                } else {
                    reader.read(text, values);
                }
            } catch (BadValue e) {
                if (advice.isPresent()) {
                    throw new SessionException(e.about("the text", String.valueOf(text)) + advice.get());
                }
                values.addNull();
            }
            if (values.isNull(row)) {
                results.setNull(row);
            } else {
                results.setString(row, ValueWriter.PLAIN.text(values, row));
            }
        }
    }
}
