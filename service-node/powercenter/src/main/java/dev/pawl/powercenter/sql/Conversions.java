package dev.pawl.powercenter.sql;

import dev.pawl.expression.DateFormat;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * PowerCenter's implicit conversions. A double becomes text or a decimal through its first 15 digits, so that 1.005 is
 * rounded as it is written.
 *
 * @param exact the session has high precision
 * @param dateFormat the session's, for where none is given
 */
public record Conversions(RowFailures failures, Macros macros, boolean exact, DateFormat dateFormat) {
    private static final int LONGEST_DOUBLE = 34;

    /** The type that a port has at run time. */
    public PortType port(Element field) {
        PortType declared = PortType.of(field);
        return declared.is(PortType.Kind.DECIMAL) && !exact ? PortType.DOUBLE : declared;
    }

    public Scalar to(Scalar value, PortType target) {
        if (value.type().is(PortType.Kind.NULL)) {
            return Scalar.nullOf(target.is(PortType.Kind.TEXT) ? PortType.text(0) : target);
        }
        return switch (target.kind()) {
            case TEXT -> {
                if (value.type().is(PortType.Kind.DOUBLE) && target.size() < LONGEST_DOUBLE) {
                    // It loses places until it fits. Cutting off more would make it another number.
                    Scalar fitted = Scalar.call(target, "pc_fitted", value, target.size());
                    failures.add(
                            value.operand() + " IS NOT NULL AND " + fitted + " IS NULL",
                            "too long for a string of " + target.size());
                    yield fitted;
                }
                Scalar text = text(value);
                yield text.type().size() > target.size() ? Scalar.call(target, "left", text, target.size()) : text;
            }
            case INTEGER -> integer(value, target);
            case DOUBLE -> real(value);
            case DECIMAL -> decimal(value, target);
            case TIME -> time(value);
            case TRUTH -> truth(value);
            case BINARY, NULL -> {
                if (!value.type().is(target.kind())) {
                    throw mismatch(value, "binary data");
                }
                yield value;
            }
        };
    }

    public Scalar text(Scalar value) {
        return switch (value.type().kind()) {
            case TEXT -> value;
            case NULL -> Scalar.nullOf(PortType.text(0));
            case TRUTH -> number(value).cast(PortType.text(1));
            case INTEGER, DECIMAL -> value.cast(PortType.text(value.type().size() + 10L));
            case DOUBLE -> Scalar.call(PortType.text(LONGEST_DOUBLE), "pc_text", value);
            case TIME -> DateSql.format(value, dateFormat);
            case BINARY -> throw mismatch(value, "a string");
        };
    }

    /** A text counts as the number that it starts with, or as zero. */
    public Scalar number(Scalar value) {
        return switch (value.type().kind()) {
            case INTEGER, DECIMAL, DOUBLE -> value;
            case NULL -> Scalar.nullOf(PortType.SMALL_INTEGER);
            case TRUTH ->
                switch (value.sql()) {
                    case "TRUE" -> Scalar.of("1", PortType.SMALL_INTEGER);
                    case "FALSE" -> Scalar.of("0", PortType.SMALL_INTEGER);
                    default -> value.cast(PortType.SMALL_INTEGER);
                };
            case TEXT -> Scalar.call(PortType.DOUBLE, "pc_number", value);
            case TIME, BINARY -> throw mismatch(value, "a number");
        };
    }

    public Scalar real(Scalar value) {
        Scalar number = number(value);
        return number.type().is(PortType.Kind.DOUBLE) ? number : number.cast(PortType.DOUBLE);
    }

    /** A position, a length or a count. */
    public Scalar whole(Scalar value) {
        Scalar number = number(value);
        return number.type().is(PortType.Kind.INTEGER)
                ? number
                : guarded(Scalar.call(PortType.DOUBLE, "round", number).cast(PortType.BIGINT), "too large for bigint");
    }

    /** For SQL that would fail the whole query where PowerCenter only skips the row. */
    public Scalar guarded(Scalar risky, String reason) {
        failures.add("try([" + risky + "]) IS NULL", reason);
        return Scalar.call(risky.type(), "try", risky);
    }

    /** The number as a decimal with this scale, and as many digits as there can be. */
    public Scalar scaled(Scalar value, int scale) {
        PortType type = PortType.decimal(scale);
        boolean fits = value.type().is(PortType.Kind.INTEGER) && value.type().size() + scale <= type.size();
        return fits ? value.cast(type) : checked(value, digits(value).sql(), type.sql(), type);
    }

    public Scalar truth(Scalar value) {
        return value.type().is(PortType.Kind.TRUTH)
                ? value
                : Scalar.compound(number(value).operand() + " <> 0", PortType.TRUTH);
    }

    public Scalar time(Scalar value) {
        return switch (value.type().kind()) {
            case TIME -> value;
            case NULL -> Scalar.nullOf(PortType.TIME);
            case TEXT -> parse(value, dateFormat);
            default -> throw mismatch(value, "a date");
        };
    }

    /** A text that is no date fails the row. */
    public Scalar parse(Scalar text, DateFormat format) {
        Scalar time = DateSql.parse(text, format, macros);
        boolean valid = text.sql().matches("'[^']*'")
                && format.parse(text.sql().replace("'", "")).isPresent();
        if (!valid && !failures.isKnown(isDate(text, format).sql())) {
            failures.add(
                    text.operand() + " IS NOT NULL AND " + time + " IS NULL", "not a date in the format " + format);
        }
        return time;
    }

    Scalar isDate(Scalar text, DateFormat format) {
        return Scalar.of(
                "CASE WHEN " + text.operand() + " IS NOT NULL THEN " + DateSql.parse(text, format, macros)
                        + " IS NOT NULL END",
                PortType.TRUTH);
    }

    /** The number in a form that casts to a decimal with no binary noise. */
    public Scalar digits(Scalar value) {
        return switch (value.type().kind()) {
            case TEXT -> Scalar.call(PortType.TEXT, "pc_numeral", value);
            case DOUBLE -> Scalar.call(PortType.TEXT, "pc_digits", value);
            default -> number(value);
        };
    }

    private Scalar integer(Scalar value, PortType target) {
        Scalar number = value.type().is(PortType.Kind.TEXT) ? digits(value) : number(value);
        if (number.type().is(PortType.Kind.INTEGER) && number.type().size() <= target.size()) {
            return number;
        }

        return checked(
                value,
                number.type().is(PortType.Kind.DOUBLE) ? "round(" + number + ")" : number.sql(),
                target.narrowestInteger(),
                target);
    }

    private Scalar decimal(Scalar value, PortType target) {
        PortType from = value.type();
        boolean fits = (from.is(PortType.Kind.DECIMAL) || from.is(PortType.Kind.INTEGER))
                && from.scale() <= target.scale()
                && from.size() - from.scale() <= target.size() - target.scale();
        if (fits) {
            return from.is(PortType.Kind.DECIMAL) && from.scale() == target.scale() ? value : value.cast(target);
        }
        return checked(value, digits(value).sql(), target.sql(), target);
    }

    private Scalar checked(Scalar value, String number, String sqlType, PortType target) {
        Scalar cast = Scalar.of("TRY_CAST(" + number + " AS " + sqlType + ")", target);
        failures.add(
                value.operand() + " IS NOT NULL AND " + cast + " IS NULL",
                "too large for " + sqlType.toLowerCase(Locale.ROOT));
        return cast;
    }

    /** Converts values that are compared, or that are the branches of one choice, to one type. */
    public List<Scalar> alike(List<Scalar> values, boolean textWins) {
        Set<PortType.Kind> kinds = EnumSet.noneOf(PortType.Kind.class);
        values.forEach(value -> kinds.add(value.type().kind()));
        kinds.remove(PortType.Kind.NULL);
        UnaryOperator<Scalar> convert;
        if (kinds.equals(Set.of(PortType.Kind.DECIMAL))
                && !exact
                && values.stream().anyMatch(value -> value.type().scale() > 18)) {
            convert = this::real;
        } else if (kinds.size() <= 1) {
            convert = value -> value;
        } else if (kinds.contains(PortType.Kind.TIME)) {
            convert = this::time;
        } else if (kinds.contains(PortType.Kind.TEXT) && textWins) {
            convert = this::text;
        } else if (kinds.contains(PortType.Kind.DECIMAL) && !exact && !kinds.contains(PortType.Kind.DOUBLE)) {
            convert = this::real;
        } else {
            convert = this::number;
        }
        return values.stream()
                .map(value -> value.type().is(PortType.Kind.NULL) ? value : convert.apply(value))
                .toList();
    }

    /** The type that SQL gives to a choice among values that are alike. */
    public static PortType widest(List<Scalar> values) {
        return values.stream().map(Scalar::type).reduce(PortType.NULL, (a, b) -> {
            PortType.Kind kind = a.kind().compareTo(b.kind()) > 0 ? a.kind() : b.kind();
            int scale = Math.max(a.scale(), b.scale());
            return kind == PortType.Kind.DECIMAL
                    ? PortType.decimal(scale)
                    : new PortType(kind, Math.max(a.size(), b.size()), scale);
        });
    }

    private static Unconvertible mismatch(Scalar value, String wanted) {
        return new Unconvertible(
                "a value of type " + value.type().sql().toLowerCase(Locale.ROOT) + " is used as " + wanted);
    }
}
