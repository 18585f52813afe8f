package dev.pawl.connectors.postgres;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.ValueRules;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog says of a table's columns. PostgreSQL rounds or cuts many a text to fit its type, also inside
 * arrays, rows, ranges and domains, so each type is followed down to the simple ones, and their values are checked.
 */
record PostgresColumns(Connection connection) {
    private static final Consumer<String> ANY = text -> {};
    private static final String MAC_ADDRESS =
            "\\s*((xx[:-]){5}xx([:-]xx[:-]xx)?|(x{4}[.-]){2,3}x{4}|x{6}[:-]?x{6}(x{4})?|x{8}:x{8})\\s*"
                    .replace("x", "\\p{XDigit}");
    private static final int NAME_BYTES = 63;

    /** What the modifier of a text or a numeric is more than its size. */
    private static final int HEADER = 4;

    private static final String DAY = "\\d{4,}-\\d\\d?-\\d\\d?";
    private static final String OFFSET = " ?(Z|UTC|[+-][\\d:]+)?";
    private static final String OR_ENDLESS = "( BC)?|-?infinity";

    private static final String ATTRIBUTES = """
            SELECT attname, atttypid, atttypmod, attgenerated <> '', collisdeterministic IS FALSE
            FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
            WHERE attrelid = CAST(? AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
            """;

    /** Servers before 14 have no rngmultitypid. */
    private static final String TYPE = """
            SELECT typname, CASE WHEN typtype = 'b' AND typcategory = 'A' THEN 'a' ELSE typtype END,
              CASE typtype WHEN 'd' THEN typbasetype WHEN 'c' THEN typrelid WHEN 'b' THEN typelem ELSE
                (SELECT rngsubtype FROM pg_range r
                  WHERE rngtypid = t.oid OR to_jsonb(r) ->> 'rngmultitypid' = CAST(t.oid AS text)) END,
              typtypmod
            FROM pg_type t WHERE oid = CAST(? AS oid)
            """;

    private record Attribute(String name, String type, int modifier, boolean computed, boolean loose) {}

    /** @param inner the type that it is made of, or the relation of a row type */
    private record Type(String name, String kind, String inner, int modifier) {}

    /** Apart, so that only tables with jsonb pay for it. */
    private static final class Json {
        static final JsonFactory STRICT = JsonFactory.builder()
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNumberLength(Integer.MAX_VALUE)
                        .maxNameLength(Integer.MAX_VALUE)
                        .maxNestingDepth(Integer.MAX_VALUE)
                        .build())
                .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
                .build();
    }

    /** @param columns as a query of the whole table describes them */
    List<TableColumn> complete(String table, List<TableColumn> columns) throws SQLException {
        List<Attribute> attributes = attributes(table);
        List<TableColumn> complete = new ArrayList<>();
        for (int position = 0; position < columns.size(); position++) {
            complete.add(complete(columns.get(position), attributes.get(position)));
        }
        return complete;
    }

    private TableColumn complete(TableColumn column, Attribute attribute) throws SQLException {
        boolean computed = attribute.computed();
        if (PostgresBinary.TYPES.contains(column.nativeType()) && !DataType.NUMERIC.equals(column.type())) {
            Equality padded = column.nativeType().equals("bpchar") ? Equality.FOLDED : Equality.EXACT;
            return column.with(computed, ValueRule.NONE, attribute.loose() ? Equality.OWN : padded);
        }
        Type type = base(attribute.type(), attribute.modifier());
        return switch (type.name()) {
            case "money" -> {
                PostgresMoney money = PostgresMoney.of(connection);
                yield column.withType(money.decimal()).with(computed, money, Equality.OWN);
            }
            case "bit", "varbit" -> column.with(computed, new PostgresBits(type.modifier()), Equality.EXACT);
            case "numeric" ->
                column.with(
                        computed,
                        type.modifier() < 0
                                ? ValueRule.NONE
                                : (values, row) -> ValueRules.checkScale(values.decimal(row), scale(type)),
                        Equality.EXACT);
            default -> {
                Consumer<String> check = check(type);
                Equality equality = type.kind().equals("e")
                        ? Equality.EXACT
                        : type.name().equals("uuid") ? Equality.UUID : Equality.OWN;
                yield column.with(computed, check == ANY ? ValueRule.NONE : ValueRule.ofText(check), equality);
            }
        };
    }

    private Consumer<String> check(Type type) throws SQLException {
        return switch (type.kind()) {
            case "a" -> each(PostgresLiteral::elements, check(base(type.inner(), type.modifier())));
            case "r", "m" -> each(PostgresLiteral::bounds, check(base(type.inner(), -1)));
            case "c" -> rowCheck(type);
            default -> simpleCheck(type);
        };
    }

    private Consumer<String> rowCheck(Type type) throws SQLException {
        List<Consumer<String>> checks = new ArrayList<>();
        for (Attribute field : attributes(type.inner())) {
            checks.add(check(base(field.type(), field.modifier())));
        }
        return text -> {
            List<@Nullable String> fields = PostgresLiteral.fields(text);
            for (int position = 0; position < Math.min(fields.size(), checks.size()); position++) {
                String field = fields.get(position);
                if (field != null) {
                    checks.get(position).accept(field);
                }
            }
        };
    }

    private Consumer<String> simpleCheck(Type type) throws SQLException {
        int modifier = type.modifier();
        int digits = modifier < 0 ? DataType.MICROSECOND_DIGITS : modifier;
        String time = "\\d\\d?:\\d\\d(:[0-5]\\d(\\.\\d{0," + digits + "}0*)?)?";
        String fine = " with at most " + digits + " digits of a second";
        return switch (type.name()) {
            case "numeric" -> modifier < 0 ? ANY : text -> checkScale(text, scale(type));
            case "varchar" ->
                modifier < 0
                        ? ANY
                        : requiring(
                                text -> text.codePointCount(0, text.length()) <= modifier - HEADER,
                                "a text of at most " + (modifier - HEADER) + " characters");
            case "name" ->
                requiring(
                        text -> text.getBytes(StandardCharsets.UTF_8).length <= NAME_BYTES,
                        "a name of at most " + NAME_BYTES + " bytes");
            case "char" -> requiring(text -> text.matches("\\p{ASCII}?|\\\\[0-3][0-7][0-7]"), "one ASCII character");
            case "xid8" -> matching("0|[1-9]\\d{0,18}", "a number with no sign, and no zeros before it");
            case "oid", "xid", "cid" ->
                requiring(
                        text -> text.strip().matches("0|[1-9]\\d{0,9}") && Long.parseLong(text.strip()) < 1L << 32,
                        "a number from 0 to 4294967295, with no zeros before it");
            case "cidr" -> matching(".*[/:].*|(\\d+\\.){3}\\d+", "a network with its length, like 10.0.0.0/8");
            case "macaddr", "macaddr8" -> matching(MAC_ADDRESS, "a MAC address with all its digits");
            case "date" -> matching(DAY + "([ T]00:00(:00)?)?" + OR_ENDLESS, "a date like 2027-01-31");
            case "time" -> matching(time, "a time like 23:59:00" + fine);
            case "timetz" -> matching(time + OFFSET, "a time like 23:59:00+02" + fine);
            case "timestamp" -> matching(DAY + "([ T]" + time + ")?" + OR_ENDLESS, "an ISO timestamp" + fine);
            case "timestamptz" ->
                matching(DAY + "([ T]" + time + OFFSET + ")?" + OR_ENDLESS, "an ISO timestamp" + fine);
            case "interval" -> new PostgresInterval(modifier)::check;
            case "money" -> PostgresMoney.of(connection)::checkSpelled;
            case "jsonb" -> PostgresColumns::checkKeys;
            case "hstore" ->
                requiring(
                        text -> {
                            List<String> keys = PostgresLiteral.keys(text);
                            return Set.copyOf(keys).size() == keys.size();
                        },
                        "each key once");
            default -> ANY;
        };
    }

    /** The type below any domains. */
    private Type base(String id, int modifier) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(TYPE)) {
            query.setString(1, id);
            try (ResultSet type = query.executeQuery()) {
                type.next();
                return type.getString(2).equals("d")
                        ? base(type.getString(3), type.getInt(4))
                        : new Type(type.getString(1), type.getString(2), Long.toString(type.getLong(3)), modifier);
            }
        }
    }

    /** @param relation its name or its number */
    private List<Attribute> attributes(String relation) throws SQLException {
        List<Attribute> attributes = new ArrayList<>();
        try (PreparedStatement query = connection.prepareStatement(ATTRIBUTES)) {
            query.setObject(1, relation, Types.OTHER);
            try (ResultSet row = query.executeQuery()) {
                while (row.next()) {
                    attributes.add(new Attribute(
                            row.getString(1), row.getString(2), row.getInt(3), row.getBoolean(4), row.getBoolean(5)));
                }
            }
        }
        return attributes;
    }

    /** It is in the lowest 11 bits, with a sign. */
    private static int scale(Type numeric) {
        return (numeric.modifier() - HEADER) << 21 >> 21;
    }

    private static void checkScale(String text, int scale) {
        try {
            ValueRules.checkScale(new BigDecimal(text.strip()), scale);
        } catch (NumberFormatException e) {
            if (!text.strip().equalsIgnoreCase("NaN")) {
                throw new BadValue("has a part that is not a number");
            }
        }
    }

    /** Of a key that an object has twice, jsonb keeps only the last value. */
    private static void checkKeys(String json) {
        try (JsonParser parser = Json.STRICT.createParser(json)) {
            parser.nextToken();
            parser.skipChildren();
        } catch (IOException e) {
            throw new BadValue("is not JSON that jsonb keeps whole: "
                    + (e instanceof JsonParseException parse ? parse.getOriginalMessage() : "it is cut short"));
        }
    }

    private static Consumer<String> each(Function<String, List<String>> parts, Consumer<String> check) {
        return check == ANY ? ANY : text -> parts.apply(text).forEach(check);
    }

    private static Consumer<String> matching(String spelling, String wanted) {
        Pattern pattern = Pattern.compile(spelling, Pattern.CASE_INSENSITIVE);
        return requiring(text -> pattern.matcher(text.strip()).matches(), wanted);
    }

    private static Consumer<String> requiring(Predicate<String> fits, String wanted) {
        return text -> {
            if (!fits.test(text)) {
                throw new BadValue("would be changed by its column, which takes " + wanted);
            }
        };
    }
}
