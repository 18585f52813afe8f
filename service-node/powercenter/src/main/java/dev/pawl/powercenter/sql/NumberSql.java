package dev.pawl.powercenter.sql;

import dev.pawl.expression.Operation;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** The SQL for arithmetic, and for conversion to numbers. */
final class NumberSql {
    /** A product with more places is rounded, so that it keeps 20 digits before its point. */
    private static final int PRODUCT_SCALE = 18;

    private NumberSql() {}

    static Scalar translate(SqlCall call) {
        Conversions convert = call.convert();
        return switch (call.operation()) {
            case NEGATE -> signless(call, "-(%s)");
            case ADD, SUBTRACT, MULTIPLY -> arithmetic(call);
            case DIVIDE ->
                Scalar.compound(convert.real(call.get(0)).operand() + " / " + divisor(call), PortType.DOUBLE);
            case MOD -> {
                List<Scalar> both = convert.alike(List.of(call.number(0), call.number(1)), false);
                PortType type = Conversions.widest(both);
                Scalar rest = Scalar.compound(
                        (type.is(PortType.Kind.INTEGER)
                                        ? "CAST(" + both.get(0) + " AS HUGEINT)"
                                        : both.get(0).operand())
                                + " % " + divisor(call),
                        type);
                yield type.is(PortType.Kind.INTEGER) ? Scalar.of("CAST(" + rest + " AS BIGINT)", type) : rest;
            }
            case ABS -> signless(call, "abs(%s)");
            case SIGN ->
                Scalar.call(PortType.SMALL_INTEGER, "sign", call.number(0)).cast(PortType.SMALL_INTEGER);
            case CEIL, FLOOR ->
                call.number(0).type().is(PortType.Kind.INTEGER)
                        ? call.number(0)
                        : Scalar.call(withScale(call.number(0).type(), 0), lowerName(call), call.number(0));
            case ROUND, TRUNC -> call.get(0).type().is(PortType.Kind.TIME) ? DateSql.translate(call) : rounded(call);
            case POWER -> real(call, "pow(" + call.number(0) + ", " + call.number(1) + ")");
            case SQRT, EXP, LN -> real(call, lowerName(call) + "(" + call.number(0) + ")");
            case LOG -> real(call, "ln(" + call.number(1) + ") / ln(" + call.number(0) + ")");
            case TO_INTEGER, TO_BIGINT -> {
                boolean cut = call.has(1)
                        && call.constant(1) != 0
                        && !call.get(0).type().is(PortType.Kind.INTEGER);
                yield convert.to(
                        cut ? Scalar.call(withScale(call.number(0).type(), 0), "trunc", call.number(0)) : call.get(0),
                        call.operation() == Operation.TO_INTEGER ? PortType.INTEGER : PortType.BIGINT);
            }
            case TO_DECIMAL -> decimal(call);
            case TO_FLOAT -> convert.real(call.get(0));
            case IS_NUMBER -> Scalar.call(PortType.TRUTH, "pc_is_number", call.text(0));
            default -> throw new IllegalArgumentException(call.operation().name());
        };
    }

    /** The lowest number of an integer type has no opposite in it. */
    private static Scalar signless(SqlCall call, String form) {
        Scalar number = call.number(0);
        if (number.sql().matches("[\\d.]+") && form.startsWith("-")) {
            return Scalar.compound("-" + number, number.type());
        }
        Scalar result = Scalar.compound(
                form.formatted(number.type().is(PortType.Kind.INTEGER) ? number.cast(PortType.BIGINT) : number),
                number.type());
        return number.type().equals(PortType.BIGINT) ? call.convert().guarded(result, "too large for bigint") : result;
    }

    private static String lowerName(SqlCall call) {
        return call.operation().name().toLowerCase(Locale.ROOT);
    }

    private static PortType withScale(PortType type, int scale) {
        return type.is(PortType.Kind.DECIMAL) ? PortType.decimal(Math.min(scale, type.scale())) : type;
    }

    /** The left side is widened, since SQL fails the whole query when a narrow type overflows. */
    private static Scalar arithmetic(SqlCall call) {
        Scalar left = call.number(0);
        Scalar right = call.number(1);
        PortType type = Conversions.widest(List.of(left, right));
        boolean product = call.operation() == Operation.MULTIPLY;
        String reason = "the result of " + call.operation().written() + " is too large";
        if (type.is(PortType.Kind.DECIMAL) && call.convert().exact()) {
            int scale = left.type().scale() + right.type().scale();
            if (product && scale > PRODUCT_SCALE) {
                return call.convert()
                        .guarded(Scalar.call(PortType.decimal(PRODUCT_SCALE), "pc_times", left, right), reason);
            }
            type = product ? PortType.decimal(scale) : type;
            left = left.cast(PortType.decimal(left.type().scale()));
        } else if (type.is(PortType.Kind.DECIMAL)) {
            type = PortType.DOUBLE;
            left = left.cast(type);
        } else if (type.is(PortType.Kind.INTEGER) || type.is(PortType.Kind.TRUTH)) {
            int digits = product ? left.type().size() + right.type().size() : type.size() + 1;
            type = new PortType(PortType.Kind.INTEGER, Math.min(digits, PortType.BIGINT.size()), 0);
            left = left.cast(PortType.BIGINT);
        }
        Scalar result =
                Scalar.compound(left.operand() + " " + call.operation().written() + " " + right.operand(), type);
        return type.is(PortType.Kind.DECIMAL) || type.equals(PortType.BIGINT)
                ? call.convert().guarded(result, reason)
                : result;
    }

    private static String divisor(SqlCall call) {
        Scalar divisor = call.number(1);
        if (divisor.sql().matches("[\\d.]*[1-9][\\d.]*")) {
            return divisor.sql();
        }
        call.convert()
                .failures()
                .add(divisor.operand() + " = 0 AND " + call.number(0).operand() + " IS NOT NULL", "division by zero");
        return "nullif(" + divisor + ", 0)";
    }

    private static Scalar rounded(SqlCall call) {
        Scalar number = call.number(0);
        Scalar places = call.whole(1, 0);
        OptionalLong fixed = places.constant();
        if (number.type().is(PortType.Kind.INTEGER) && fixed.orElse(-1) >= 0) {
            return number;
        }
        if (number.type().is(PortType.Kind.DECIMAL) && call.convert().exact() && fixed.isPresent()) {
            return Scalar.call(withScale(number.type(), (int) fixed.getAsLong()), lowerName(call), number, places);
        }
        Scalar real = call.convert().real(number);
        return fixed.orElse(1) == 0
                ? Scalar.call(PortType.DOUBLE, lowerName(call), real)
                : Scalar.call(PortType.DOUBLE, "pc_" + lowerName(call), real, places);
    }

    private static Scalar real(SqlCall call, String sql) {
        String given = call.arguments().stream()
                .map(each -> each.operand() + " IS NOT NULL")
                .collect(Collectors.joining(" AND "));
        call.convert()
                .failures()
                .add(given + " AND isfinite(try(" + sql + ")) IS NOT TRUE", call.operation() + " has no result");
        return Scalar.call(PortType.DOUBLE, "try", sql);
    }

    /** With a scale, the result keeps it when it becomes text: 4.00. */
    private static Scalar decimal(SqlCall call) {
        if (call.has(1)) {
            return call.convert().scaled(call.get(0), (int) call.constant(1));
        }
        if (call.convert().exact() && call.get(0).type().is(PortType.Kind.TEXT)) {
            return call.convert().scaled(call.get(0), Translator.UNKNOWN_SCALE);
        }
        return call.number(0);
    }
}
