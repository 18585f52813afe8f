package dev.pawl.spi.rows;

import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A column's name and type. */
public record Field(String name, DataType type) {
    private static final Pattern SPACING = Pattern.compile("[\\s\\u00A0_-]");

    /** The same text for {@code Customer ID}, {@code customer_id} and {@code CustomerId}. */
    public static String looseName(String name) {
        return SPACING.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }

    public static List<String> names(List<Field> fields) {
        return fields.stream().map(Field::name).toList();
    }

    /**
     * The position of the name that is meant: the same one, or else the only one that differs in letter case, or else
     * the only one that also differs in spacing. -1 if there is none.
     */
    public static int find(List<String> names, String name) {
        if (names.contains(name)) {
            return names.indexOf(name);
        }
        int[] found = positions(names, name::equalsIgnoreCase);
        if (found.length == 0) {
            String loose = looseName(name);
            found = positions(names, each -> looseName(each).equals(loose));
        }
        return found.length == 1 ? found[0] : -1;
    }

    private static int[] positions(List<String> names, Predicate<String> wanted) {
        return IntStream.range(0, names.size())
                .filter(position -> wanted.test(names.get(position)))
                .toArray();
    }
}
