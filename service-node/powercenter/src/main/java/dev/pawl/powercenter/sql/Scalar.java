package dev.pawl.powercenter.sql;

import dev.pawl.powercenter.export.Unconvertible;
import java.util.Arrays;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A piece of SQL that gives one value.
 *
 * @param compound it needs brackets to be an operand
 */
public record Scalar(String sql, PortType type, boolean compound) {
    private static final Set<String> KEYWORDS =
            Set.of(("all analyse analyze and anti any array as asc asof asymmetric at"
                            + " authorization between bigint binary bit boolean both by case cast char"
                            + " character check coalesce collate"
                            + " collation column columns concurrently constraint create cross dec decimal"
                            + " default deferrable desc describe"
                            + " distinct do else end except exists extract false fetch float for foreign freeze"
                            + " from full generated glob"
                            + " group grouping grouping_id having ilike in initially inner inout int integer"
                            + " intersect interval into is"
                            + " isnull join lambda lateral leading left like limit map national natural nchar"
                            + " none not notnull null nullif"
                            + " numeric offset on only or order out outer overlaps overlay pivot pivot_longer"
                            + " pivot_wider placing position"
                            + " positional precision primary qualify real references returning right row select"
                            + " semi setof show similar"
                            + " smallint some struct substring summarize symmetric table tablesample then time"
                            + " timestamp to trailing treat"
                            + " trim true try_cast tuple union unique unpack unpivot using values varchar"
                            + " variadic verbose when where window"
                            + " with")
                    .split(" ", -1));
    private static final int MAX_LENGTH = 1_000_000;
    private static final Pattern PLAIN_NAME = Pattern.compile("[A-Za-z_]\\w*");
    private static final Pattern COLUMN = Pattern.compile("[A-Za-z_]\\w*|\"[^\"]*\"");
    private static final Pattern UNSAFE = Pattern.compile("\\p{Cntrl}|(?<=\\$)\\$");

    public Scalar {
        checkLength(sql.length());
    }

    /** Some translations repeat an argument, so nesting them can double the SQL at each level. */
    static void checkLength(long length) {
        if (length > MAX_LENGTH) {
            throw new Unconvertible("its SQL would pass the limit of " + MAX_LENGTH
                    + " characters; split the expression over variable ports");
        }
    }

    /** A literal, a column, a call or a CASE. */
    public static Scalar of(String sql, PortType type) {
        return new Scalar(sql, type, false);
    }

    public static Scalar compound(String sql, PortType type) {
        return new Scalar(sql, type, true);
    }

    public static Scalar call(PortType type, String function, Object... arguments) {
        return of(
                Arrays.stream(arguments).map(Object::toString).collect(Collectors.joining(", ", function + "(", ")")),
                type);
    }

    public static Scalar nullOf(PortType type) {
        return of(type.is(PortType.Kind.NULL) ? "NULL" : "CAST(NULL AS " + type.sql() + ")", type);
    }

    public static Scalar text(String text) {
        return of(literal(text), PortType.text(text.length()));
    }

    /** Line ends would not survive being indented, and two dollar signs would be read as a variable. */
    public static String literal(String text) {
        String quoted = "'" + text.replace("'", "''") + "'";
        Matcher unsafe = UNSAFE.matcher(quoted);
        return unsafe.find()
                ? "concat("
                        + unsafe.replaceAll(
                                each -> "', chr(" + (int) each.group().charAt(0) + "), '") + ")"
                : quoted;
    }

    /** A name, in quotes if it needs them. */
    public static String name(String name) {
        boolean plain = PLAIN_NAME.matcher(name).matches() && !KEYWORDS.contains(name.toLowerCase(Locale.ROOT));
        return plain ? name : '"' + name.replace("\"", "\"\"") + '"';
    }

    public static String alias(String sql, String quotedName) {
        return sql.equals(quotedName) ? sql : sql + " AS " + quotedName;
    }

    public String operand() {
        return compound ? "(" + sql + ")" : sql;
    }

    public boolean isColumn() {
        return COLUMN.matcher(sql).matches() && !KEYWORDS.contains(sql.toLowerCase(Locale.ROOT));
    }

    boolean isTextLiteral() {
        return sql.startsWith("'") && !compound;
    }

    /** The number, if it is a whole one that is written out. */
    public OptionalLong constant() {
        return sql.matches("-?\\d{1,18}") ? OptionalLong.of(Long.parseLong(sql)) : OptionalLong.empty();
    }

    Scalar as(PortType other) {
        return new Scalar(sql, other, compound);
    }

    public Scalar cast(PortType other) {
        return of("CAST(" + sql + " AS " + other.sql() + ")", other);
    }

    @Override
    public String toString() {
        return sql;
    }
}
