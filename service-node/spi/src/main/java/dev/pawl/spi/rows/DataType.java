package dev.pawl.spi.rows;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a column can hold.
 *
 * @param precision an integer's bits, a decimal's digits or a text's characters; 0 for no limit
 * @param scale digits after the point, of a decimal or of seconds
 */
public record DataType(Kind kind, int precision, int scale) {
    public static final int MICROSECOND_DIGITS = 6;

    public static final DataType BOOLEAN = new DataType(Kind.BOOLEAN, 0, 0);
    public static final DataType SMALLINT = new DataType(Kind.INTEGER, 16, 0);
    public static final DataType INTEGER = new DataType(Kind.INTEGER, 32, 0);
    public static final DataType BIGINT = new DataType(Kind.INTEGER, 64, 0);
    /** A decimal with any number of digits on either side of the point. */
    public static final DataType NUMERIC = decimal(0, 0);

    public static final DataType REAL = new DataType(Kind.REAL, 0, 0);
    public static final DataType DOUBLE = new DataType(Kind.DOUBLE, 0, 0);
    public static final DataType DATE = new DataType(Kind.DATE, 0, 0);
    public static final DataType TIME = new DataType(Kind.TIME, 0, MICROSECOND_DIGITS);
    public static final DataType TIMESTAMP = new DataType(Kind.TIMESTAMP, 0, MICROSECOND_DIGITS);
    public static final DataType TIMESTAMPTZ = new DataType(Kind.TIMESTAMPTZ, 0, MICROSECOND_DIGITS);
    public static final DataType TEXT = text(0);

    /** Text whose characters are bits, so that as a number it is read in base 2. */
    public static final DataType BITS = new DataType(Kind.TEXT, 0, 2);

    public static final DataType BINARY = new DataType(Kind.BINARY, 0, 0);

    private static final Pattern ARGUMENTS = Pattern.compile("\\(\\s*(\\d{1,9})\\s*(?:,\\s*(\\d{1,4})\\s*)?\\)");

    /** How {@link Column} holds each: as a long, unless it says otherwise. */
    public enum Kind {
        /** 0 or 1. */
        BOOLEAN,
        INTEGER,
        /** Unscaled, or a BigDecimal when that is too wide. */
        DECIMAL,
        /** The bits of a double that a float can hold. */
        REAL,
        /** Its bits. */
        DOUBLE,
        /** Days since 1970. */
        DATE,
        /** Microseconds since midnight. */
        TIME,
        /** Microseconds since 1970, on a clock with no zone. */
        TIMESTAMP,
        /** Microseconds since 1970 in UTC. */
        TIMESTAMPTZ,
        /** UTF-8 bytes. */
        TEXT,
        /** Bytes. */
        BINARY
    }

    public static DataType decimal(int precision, int scale) {
        return new DataType(Kind.DECIMAL, precision, scale);
    }

    public static DataType text(int characters) {
        return new DataType(Kind.TEXT, characters, 0);
    }

    /** Text whose blanks at the end only fill it up to so many characters, as those of a {@code char(n)} do. */
    public static DataType padded(int characters) {
        return new DataType(Kind.TEXT, characters, 1);
    }

    /** A type as SQL spells it, in any of the usual dialects; empty for one that has no counterpart here. */
    public static Optional<DataType> parse(String sql) {
        Matcher arguments = ARGUMENTS.matcher(sql);
        boolean sized = arguments.find();
        int size = sized ? Integer.parseInt(arguments.group(1)) : 0;
        int scale = sized && arguments.group(2) != null ? Integer.parseInt(arguments.group(2)) : 0;
        int fraction = sized ? size : MICROSECOND_DIGITS;
        String name = arguments.replaceFirst("").strip().replaceAll("\\s+", " ").toLowerCase(Locale.ROOT);
        return Optional.ofNullable(
                switch (name) {
                    case "boolean", "bool" -> BOOLEAN;
                    case "smallint", "int2", "tinyint" -> SMALLINT;
                    case "integer", "int", "int4" -> INTEGER;
                    case "bigint", "int8", "long" -> BIGINT;
                    case "hugeint" -> decimal(38, 0);
                    case "decimal", "numeric", "number" -> scale <= size ? decimal(size, scale) : NUMERIC;
                    case "real", "float4" -> REAL;
                    case "double", "double precision", "float", "float8" -> DOUBLE;
                    case "date" -> DATE;
                    case "time", "time without time zone" -> TIME.withFraction(fraction);
                    case "timestamp", "datetime", "timestamp without time zone" -> TIMESTAMP.withFraction(fraction);
                    case "timestamptz", "timestamp with time zone" -> TIMESTAMPTZ.withFraction(fraction);
                    case "text", "string", "clob", "uuid", "json" -> TEXT;
                    case "varchar", "varchar2", "nvarchar", "character varying", "char", "character" -> text(size);
                    case "blob", "bytea", "binary", "varbinary" -> BINARY;
                    default -> null;
                });
    }

    /** A time or timestamp that keeps this many digits of a second. */
    public DataType withFraction(int digits) {
        return new DataType(kind, 0, Math.min(digits, MICROSECOND_DIGITS));
    }

    public boolean isPadded() {
        return kind == Kind.TEXT && scale == 1;
    }

    /** The same, but with no limit to a text's length. */
    public DataType anyLength() {
        return kind == Kind.TEXT ? new DataType(kind, 0, scale) : this;
    }

    public boolean isBytes() {
        return kind == Kind.TEXT || kind == Kind.BINARY;
    }

    /** Whether every value of the other type is one of this type, and is held in the same way. */
    public boolean includes(DataType other) {
        boolean wider = precision == 0 || (other.precision != 0 && other.precision <= precision);
        if (kind == Kind.DECIMAL) {
            return kind == other.kind && wider && scale == other.scale && (precision == 0) == (other.precision == 0);
        }
        return kind == other.kind && wider && (scale >= other.scale || other.isPadded());
    }

    /** In SQL, as {@link #parse} reads it. */
    @Override
    public String toString() {
        String name = kind.name().toLowerCase(Locale.ROOT);
        return switch (kind) {
            case BOOLEAN, REAL, DOUBLE, DATE -> name;
            case INTEGER -> precision == 16 ? "smallint" : precision == 32 ? "integer" : "bigint";
            case DECIMAL -> precision == 0 ? name : name + "(" + precision + "," + scale + ")";
            case TIME, TIMESTAMP, TIMESTAMPTZ -> scale == MICROSECOND_DIGITS ? name : name + "(" + scale + ")";
            case TEXT -> precision == 0 ? name : "varchar(" + precision + ")";
            case BINARY -> "blob";
        };
    }
}
