package dev.pawl.spi.format;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Matches the columns that a source's files name with those that the session declares and uses. */
public final class SourceColumns {
    private final List<Field> declared;
    private final List<String> optional;
    private final Expected expected;
    private final Set<String> found = new LinkedHashSet<>();

    public SourceColumns(List<Field> declared, List<String> optional, Expected expected) {
        this.declared = declared;
        this.optional = optional;
        this.expected = expected;
    }

    public List<Field> declared() {
        return declared;
    }

    /** The columns of a source that has no file to show them. */
    public List<Field> assumed() {
        return declared.isEmpty() ? expected.copiedTo() : declared;
    }

    /** All the names that a header is likely to hold. */
    public List<String> likelyNames() {
        return expected.names(declared);
    }

    /** The column that a name in a file stands for. It is text unless the session knows better. */
    public Field field(String written) {
        return expected.field(written, declared);
    }

    /**
     * Whether the session says what type a column has: it is declared, or in the table that the source is copied to.
     */
    public boolean isTyped(String column) {
        return Field.find(Field.names(declared), column) >= 0
                || Field.find(Field.names(expected.copiedTo()), column) >= 0;
    }

    public boolean isOptional(String column) {
        return Field.find(optional, column) >= 0;
    }

    /** The optional columns that a file with these lacks, unless the table that it is copied to does too. */
    public List<Field> lackedBy(List<Field> own) {
        List<Field> fields = new ArrayList<>(own);
        List<String> taken = Field.names(expected.copiedTo());
        for (String name : optional) {
            if (Field.find(Field.names(fields), name) < 0 && (taken.isEmpty() || Field.find(taken, name) >= 0)) {
                fields.add(field(name));
            }
        }
        return fields.subList(own.size(), fields.size());
    }

    /** For a file that names no columns, and has so many. */
    public List<Field> positional(int count) {
        if (!declared.isEmpty()) {
            return declared;
        }
        if (!expected.copiedTo().isEmpty()) {
            return expected.copiedTo();
        }
        return IntStream.range(0, count)
                .mapToObj(at -> new Field(nameAt(at, ""), DataType.TEXT))
                .toList();
    }

    /** A column with a blank name goes by its number. */
    public static String nameAt(int position, String name) {
        return name.isBlank() ? "column" + (position + 1) : name;
    }

    /**
     * For a file that names its columns and holds text. It fails if a declared one is missing.
     *
     * @param otherWay ends the message about a name that comes twice
     */
    public List<Field> named(List<String> names, String file, String otherWay) {
        List<Field> fields = IntStream.range(0, names.size())
                .mapToObj(at -> expected.field(nameAt(at, names.get(at)), declared))
                .toList();
        Map<String, String> seen = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (int at = 0; at < names.size(); at++) {
            String earlier = seen.put(fields.get(at).name(), names.get(at));
            if (earlier != null) {
                String spellings = earlier.equals(names.get(at))
                        ? earlier
                        : earlier + " and " + names.get(at) + ", which Pawl takes for one name";
                throw new SessionException(
                        "%s has two columns named %s; rename one%s".formatted(file, spellings, otherWay));
            }
        }
        for (Field field : declared) {
            if (!fields.contains(field) && !isOptional(field.name())) {
                throw new SessionException(("%s has no column %s; it has %s. If it has no header, set header: false;"
                                + " if a title stands above that, set skip-rows;"
                                + " if the column may be missing, set optional-columns: [%2$s]")
                        .formatted(file, field.name(), String.join(", ", names)));
            }
        }
        note(fields);
        return fields;
    }

    /** Notes the columns that a file has named, so that a later run can tell when one has gone. */
    public void note(List<Field> fields) {
        found.addAll(Field.names(fields));
    }

    public List<String> noted() {
        return List.copyOf(found);
    }
}
