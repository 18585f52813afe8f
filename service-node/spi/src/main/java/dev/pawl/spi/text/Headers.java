package dev.pawl.spi.text;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Field;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the header among the first rows of a file, where a title may stand above it. */
public final class Headers {
    public static final int SAMPLE_ROWS = 50;
    private static final Pattern NUMBER_OR_DATE = Pattern.compile("\\s*[-+]?\\d[\\d.,:/ T-]*");
    private final Set<String> names;

    /** @param names those that a header is likely to hold */
    public Headers(Collection<String> names) {
        this.names = names.stream().map(Field::looseName).collect(Collectors.toSet());
    }

    /** How many different ones of the names a row has. */
    public long known(List<String> cells) {
        return cells.stream()
                .map(Field::looseName)
                .distinct()
                .filter(names::contains)
                .count();
    }

    /** The row that has most of the names, among those that are wider than all above them. */
    public int position(List<List<String>> rows) {
        long widest = 0;
        int header = 0;
        for (int position = 0; position < rows.size(); position++) {
            List<String> row = rows.get(position);
            if (filled(row) > widest && known(row) > known(rows.get(header))) {
                header = position;
            }
            widest = Math.max(widest, filled(row));
        }
        return header;
    }

    public static long filled(List<String> cells) {
        return cells.stream().filter(cell -> !cell.isBlank()).count();
    }

    /** For a first row that nothing else shows to be a header. */
    public static void requireName(String name, String place) {
        if (NUMBER_OR_DATE.matcher(name).matches()) {
            throw new SessionException(("%s: the header would name a column %s; set header: false if this is a row, or"
                            + " header: true if it is the header")
                    .formatted(place, name.strip()));
        }
    }
}
