package dev.pawl.spi.format;

import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the rest of a session says about a file's columns.
 *
 * @param copiedTo the columns of the table that the source is copied to with no SQL, if any
 * @param mentioned the column names in the session's SQL
 */
public record Expected(List<Field> copiedTo, List<String> mentioned) {
    public static final Expected NOTHING = new Expected(List.of(), List.of());

    /** All the names that a header is likely to hold. */
    public List<String> names(List<Field> declared) {
        return Stream.of(Field.names(declared), Field.names(copiedTo), mentioned)
                .flatMap(List::stream)
                .toList();
    }

    /** The column that a name in a header stands for. {@code Customer ID} takes the session's spelling of it. */
    public Field field(String written, List<Field> declared) {
        int position = Field.find(Field.names(declared), written);
        if (position >= 0) {
            return declared.get(position);
        }
        int copied = Field.find(Field.names(copiedTo), written);
        int used = Field.find(mentioned, written);
        boolean respelled = used >= 0 && !mentioned.get(used).equalsIgnoreCase(written);
        return new Field(
                respelled ? mentioned.get(used) : written,
                copied >= 0 ? copiedTo.get(copied).type() : DataType.TEXT);
    }
}
