package dev.pawl.spi.format;

import dev.pawl.spi.Options;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.util.List;

/**
 * A column as a source or target declares it.
 *
 * @param type in SQL, such as {@code decimal(18,2)}
 */
public record DeclaredColumn(String name, String type, Options options) {
    /** With their types read. */
    public static List<Field> fields(List<DeclaredColumn> columns, Place place) {
        return columns.stream()
                .map(column -> new Field(
                        column.name,
                        DataType.parse(column.type)
                                .orElseThrow(() -> new SessionException(place + ": " + column.unknownType()))))
                .toList();
    }

    public String unknownType() {
        return "column " + name + " has the unknown type " + type + "; use text, varchar(n), integer,"
                + " bigint, decimal(p,s), double, boolean, date, time, timestamp, timestamptz or blob";
    }
}
