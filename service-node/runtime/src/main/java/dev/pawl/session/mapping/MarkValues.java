package dev.pawl.session.mapping;

import dev.pawl.session.context.SourceStyles;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.spi.rows.ValueWriter;
import java.time.ZoneId;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Takes the result of a {@code set} query into a variable, so that the next run can compare rows with it exactly.
 *
 * @param label starts a message
 * @param zone gives an instant its offset
 */
public record MarkValues(String label, SourceStyles styles, ZoneId zone) {
    private static final Pattern WITH_OFFSET = Pattern.compile(".*:\\d\\d[.,\\d]* ?(Z|UTC|[+-][\\d:]+)\\s*");
    /** The year first, and in no zone or in UTC. */
    private static final Pattern SORTS_AS_TEXT =
            Pattern.compile("\\d{4}\\D?\\d\\d\\D?\\d\\d([ T]?\\d\\d[\\d:.,]*)? ?(Z|UTC|\\+00(:?00)?)?\\s*");

    /**
     * @param row holds the result, which is not NULL
     * @param function the aggregate that gave it, if any
     */
    public Value value(String name, ValueType variable, Batch row, String function) {
        Column result = row.column(0);
        DataType.Kind kind = result.type().kind();
        String text = kind == DataType.Kind.TEXT ? result.text(0) : "";
        if (function.matches("min|max")) {
            if (result.type().isBytes() && variable.isNumber()) {
                throw ofText(function, "\"9\" is after \"10\"");
            }
            if (result.type().isBytes()
                    && variable.isTime()
                    && !SORTS_AS_TEXT.matcher(text).matches()) {
                throw ofText(function, "times such as \"" + text + "\" are not in their order");
            }
            if (kind == DataType.Kind.REAL && variable == ValueType.DECIMAL) {
                // Databases compare a real as a double, where 0.1 has become 0.10000000149.
                return variable.parse(Double.toString(result.floating(0)));
            }
        }
        boolean instant =
                kind == DataType.Kind.TIMESTAMPTZ || WITH_OFFSET.matcher(text).matches();
        DataType wanted = switch (variable) {
            case STRING, SQL -> DataType.TEXT;
            case INTEGER -> DataType.BIGINT;
            case DECIMAL, BOOLEAN, DATE -> DataType.parse(variable.key()).orElseThrow();
            case TIMESTAMP -> instant ? DataType.TIMESTAMPTZ : DataType.TIMESTAMP;
        };
        Column converted = new Conversion(List.of(new Field(name, wanted)), styles, position -> position)
                .apply(row, RejectSink.NONE)
                .column(0);
        return variable.parse(new ValueWriter(TextStyle.in(zone)).text(converted, 0));
    }

    private SessionException ofText(String function, String where) {
        return new SessionException(label + " takes the " + function + " of text, where " + where
                + "; give the column a type in its source's columns");
    }
}
