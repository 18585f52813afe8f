package dev.pawl.connectors.mariadb;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.ValueRules;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueRule;
import dev.pawl.spi.rows.ValueWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What a MariaDB or MySQL table's columns would change even in strict mode, and how they compare their texts. */
record MariaDbColumns(Connection connection, Dialect dialect, String table) {
    private static final long FIRST_DAY = LocalDate.of(0, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final Pattern MEMBER = Pattern.compile("'((?:[^']|'')*+)'");

    /** The collations of no one language. Those of some take I for J, or Y. */
    private static final Pattern FOLDING = Pattern.compile(
            "latin1_swedish_ci|[a-z0-9]+(_general|_unicode|_unicode_520|_0900|_uca1400|_nopad|_a[is])*_(c[is]|bin)");

    /** @param type as it was declared, such as {@code float(7,2) unsigned} */
    private record Declared(String type, String collation, boolean computed) {
        String name() {
            return type.split("[( ]", 2)[0];
        }

        /** The last number in its brackets. */
        int size() {
            return Integer.parseInt(type.replaceFirst(".*\\D(\\d+)\\).*", "$1"));
        }
    }

    /** A column of bits holds a number. Given text, it would hold the codes of the characters. */
    private record Bits(int length, DataType type) implements ValueRule.Reading {
        @Override
        public void read(Column from, int row, Function<DataType, Column> converted, Column into) {
            String text = from.type().isBytes() ? ValueWriter.PLAIN.text(from, row) : "";
            if (text.matches("\\\\x(\\p{XDigit}{2}){1,8}")) {
                into.addDecimal(new BigDecimal(new BigInteger(text.substring(2), 16)));
            } else if (text.length() == length && text.matches("[01]+")) {
                into.addDecimal(new BigDecimal(new BigInteger(text, 2)));
            } else {
                into.addFrom(converted.apply(type), 0);
            }
        }

        @Override
        public void check(Column values, int row) {
            BigInteger number = values.decimal(row).toBigInteger();
            if (number.signum() < 0 || number.bitLength() > length) {
                throw new BadValue("is out of the range of bit(" + length + ")");
            }
        }
    }

    /** @param columns as a query of the whole table describes them */
    List<TableColumn> complete(List<TableColumn> columns) throws SQLException {
        Map<String, Declared> declarations = new HashMap<>();
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SHOW FULL COLUMNS FROM " + table)) {
            while (row.next()) {
                declarations.put(
                        row.getString("Field"),
                        new Declared(
                                row.getString("Type"),
                                Objects.requireNonNullElse(row.getString("Collation"), ""),
                                row.getString("Extra").matches(".*(VIRTUAL|STORED) GENERATED.*")));
            }
        }
        List<TableColumn> complete = new ArrayList<>();
        for (TableColumn column : columns) {
            Declared declared = Objects.requireNonNull(declarations.get(column.name()));
            complete.add(column.with(declared.computed(), rule(column, declared), equality(declared)));
        }
        return complete;
    }

    private ValueRule rule(TableColumn column, Declared declared) throws SQLException {
        return switch (declared.name()) {
            case "enum" -> oneOf(members(column, declared));
            case "set" -> someOf(members(column, declared));
            case "bit" ->
                declared.size() == 1 ? ValueRule.NONE : new Bits(declared.size(), column.typeOr(DataType.BIGINT));
            case "year" -> MariaDbColumns::checkYear;
            case "date", "datetime", "timestamp" -> MariaDbColumns::checkDate;
            case "float", "double" -> floating(declared.type().contains(",") ? declared.size() : -1);
            case "binary" -> ValueRules.exactBytes(declared.size());
            case "tinytext" -> blanksWithin((1 << 8) - 1, declared.collation());
            case "text" -> blanksWithin((1 << 16) - 1, declared.collation());
            case "mediumtext" -> blanksWithin((1 << 24) - 1, declared.collation());
            default -> ValueRule.NONE;
        };
    }

    private static Equality equality(Declared declared) {
        return switch (declared.name()) {
            case "uuid" -> Equality.UUID;
            case "set", "inet4", "inet6" -> Equality.OWN;
            case "enum" -> Equality.EXACT;
            default -> {
                // Such a column drops the blanks at the end of a value, and then no longer finds it by them.
                boolean trims =
                        declared.name().equals("char") && declared.collation().matches(".*(nopad|0900).*");
                boolean folds = !trims && FOLDING.matcher(declared.collation()).matches();
                yield declared.collation().isEmpty() ? Equality.EXACT : folds ? Equality.FOLDED : Equality.OWN;
            }
        };
    }

    private Set<String> members(TableColumn column, Declared declared) throws SQLException {
        List<String> shown = MEMBER.matcher(declared.type())
                .results()
                .map(member -> member.group(1)
                        .replace("''", "'")
                        .replaceAll("\\G((?:[^\\\\]|\\\\[^0])*+)\\\\0", "$1\0")
                        .translateEscapes())
                .toList();
        if (!declared.type().contains("?")) {
            return Set.copyOf(shown);
        }
        // The catalog shows a question mark for each character beyond U+FFFF, so the members are fetched by number.
        Set<String> members = new HashSet<>();
        boolean isSet = declared.name().equals("set");
        try (Statement statement = connection.createStatement()) {
            statement.execute("DROP TEMPORARY TABLE IF EXISTS pawl_members");
            statement.execute("CREATE TEMPORARY TABLE pawl_members AS SELECT %s FROM %s LIMIT 0"
                    .formatted(dialect.quote(column.name()), table));
            statement.execute(IntStream.range(0, shown.size())
                    .mapToObj(at -> isSet ? "(1 << " + at + ")" : "(" + (at + 1) + ")")
                    .collect(Collectors.joining(", ", "INSERT INTO pawl_members VALUES ", "")));
            try (ResultSet member = statement.executeQuery("SELECT * FROM pawl_members")) {
                while (member.next()) {
                    members.add(member.getString(1));
                }
            }
        }
        return members;
    }

    private static ValueRule oneOf(Set<String> members) {
        return ValueRule.ofText(text -> {
            if (!members.contains(text)) {
                throw new BadValue("is not one of the members of its enum, as they are spelled there");
            }
        });
    }

    private static ValueRule someOf(Set<String> members) {
        return ValueRule.ofText(text -> {
            List<String> named = text.isEmpty() ? List.of() : List.of(text.split(",", -1));
            if (!members.containsAll(named) || Set.copyOf(named).size() < named.size()) {
                throw new BadValue("is not a list of different members of its set, as they are spelled there");
            }
        });
    }

    /** @param scale negative for any */
    private static ValueRule floating(int scale) {
        return (values, row) -> {
            if (!Double.isFinite(values.floating(row))) {
                throw new BadValue("is not a finite number");
            }
            if (scale >= 0) {
                ValueRules.checkScale(new BigDecimal(ValueWriter.PLAIN.text(values, row)), scale);
            }
        };
    }

    /** Too long a text is an error, unless only blanks are cut off. */
    private static ValueRule blanksWithin(int bytes, String collation) {
        int unit = collation.startsWith("utf32") ? 4 : collation.matches("(utf16|ucs2).*") ? 2 : 1;
        return (values, row) -> {
            int length = values.length(row);
            if ((long) length * unit > bytes
                    && Character.isWhitespace(values.bytes()[values.start(row) + length - 1])) {
                if ((collation.startsWith("utf8")
                                ? length
                                : (long) values.text(row).length() * unit)
                        > bytes) {
                    throw new BadValue("is longer than the " + bytes + " bytes of its column");
                }
            }
        };
    }

    private static void checkYear(Column values, int row) {
        if (values.number(row) != 0 && (values.number(row) < 1901 || values.number(row) > 2155)) {
            throw new BadValue("is not a year from 1901 to 2155");
        }
    }

    /** The protocol has 16 bits for a year, and wraps around. */
    private static void checkDate(Column values, int row) {
        long moment = values.number(row);
        long day = values.type().kind() == DataType.Kind.DATE ? moment : Math.floorDiv(moment, Moments.MICROS_PER_DAY);
        if (day < FIRST_DAY || day > LAST_DAY) {
            throw new BadValue("is not in the years 0 to 9999");
        }
    }
}
