package dev.pawl.powercenter.sql;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.Locale;

/**
 * The type of a port, a column or a piece of SQL.
 *
 * @param size characters of a text at most, or digits of a number
 */
public record PortType(Kind kind, int size, int scale) {
    public enum Kind {
        /** Of NULL itself, which fits any type. */
        NULL,
        /** SQL's boolean. PowerCenter has 1 and 0, which it becomes wherever a number is needed. */
        TRUTH,
        INTEGER,
        /** Exact. Without high precision, PowerCenter's decimal ports are doubles. */
        DECIMAL,
        DOUBLE,
        TEXT,
        TIME,
        BINARY
    }

    static final int MAX_DIGITS = 38;

    public static final PortType NULL = new PortType(Kind.NULL, 0, 0);
    public static final PortType TRUTH = new PortType(Kind.TRUTH, 1, 0);
    public static final PortType SMALL_INTEGER = new PortType(Kind.INTEGER, 5, 0);
    public static final PortType INTEGER = new PortType(Kind.INTEGER, 10, 0);
    public static final PortType BIGINT = new PortType(Kind.INTEGER, 19, 0);
    public static final PortType DOUBLE = new PortType(Kind.DOUBLE, 15, 0);
    public static final PortType TEXT = text(Integer.MAX_VALUE);
    static final PortType TIME = new PortType(Kind.TIME, 29, 9);

    public static PortType text(long size) {
        return new PortType(Kind.TEXT, (int) Math.min(Integer.MAX_VALUE, size), 0);
    }

    public static PortType decimal(int scale) {
        return new PortType(Kind.DECIMAL, MAX_DIGITS, Math.max(0, Math.min(scale, MAX_DIGITS)));
    }

    /** Of a port, a variable, or a field of a file or any database, as it is declared. */
    public static PortType of(Element field) {
        String name = field.get("DATATYPE").toLowerCase(Locale.ROOT).replaceFirst("^xsd?:", "");
        int size = field.number("PRECISION");
        int scale = field.number("SCALE");
        if (name.matches(".*(binary|raw|blob|image|bytea).*") && !name.matches("binary_(float|double)")) {
            return new PortType(Kind.BINARY, size, 0);
        }
        if (name.matches(".*(char|string|text|clob|graphic|xml|uniqueidentifier|sysname).*|long|bit|uuid|token|anyuri"
                + "|id(ref)?|n?c?name|bool(ean)?|rowid|interval.*")) {
            return size > 0 ? text(size) : TEXT;
        }
        if (name.matches("date.*|smalldatetime|time.*")) {
            return new PortType(Kind.TIME, size, scale);
        }
        return switch (name) {
            case "small integer", "smallint", "tinyint", "byteint", "int2", "short", "byte" -> SMALL_INTEGER;
            case "integer", "int", "int4", "serial" -> INTEGER;
            case "bigint", "int8", "bigserial" -> BIGINT;
            case "double", "float", "float4", "float8", "real", "double precision", "binary_float", "binary_double" ->
                DOUBLE;
            case "decimal",
                    "numeric",
                    "number",
                    "number(p,s)",
                    "money",
                    "smallmoney",
                    "zoned",
                    "uzoned",
                    "packed",
                    "upacked" ->
                size > MAX_DIGITS
                        ? DOUBLE
                        : new PortType(Kind.DECIMAL, Math.max(Math.max(1, scale), size), Math.max(0, scale));
            default -> throw new Unconvertible(field.name() + " has the type " + name + ", which is not converted");
        };
    }

    public boolean isNumber() {
        return kind == Kind.TRUTH || kind == Kind.INTEGER || kind == Kind.DECIMAL || kind == Kind.DOUBLE;
    }

    public boolean is(Kind other) {
        return kind == other;
    }

    public String sql() {
        return switch (kind) {
            case TRUTH -> "BOOLEAN";
            case INTEGER -> "BIGINT";
            case DECIMAL -> "DECIMAL(" + size + "," + scale + ")";
            case DOUBLE -> "DOUBLE";
            case TEXT, NULL -> "VARCHAR";
            case TIME -> "TIMESTAMP";
            case BINARY -> "BLOB";
        };
    }

    /** Of a whole number: the SQL type that has its range. */
    public String narrowestInteger() {
        return size > INTEGER.size ? "BIGINT" : size > SMALL_INTEGER.size ? "INTEGER" : "SMALLINT";
    }

    /** What a variable port holds before the first row. */
    public Scalar initial() {
        return switch (kind) {
            case TEXT -> Scalar.text("");
            case TIME -> Scalar.of("TIMESTAMP '1753-01-01'", this);
            case NULL, BINARY -> Scalar.nullOf(this);
            case TRUTH, INTEGER, DECIMAL, DOUBLE -> Scalar.of("CAST(0 AS " + sql() + ")", this);
        };
    }
}
