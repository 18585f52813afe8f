package dev.pawl.powercenter;

import dev.pawl.expression.Operation;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** The SQL for arithmetic, and for conversion to numbers. */
final class NumberSql {
    private NumberSql() {}

    static Scalar translate(Call call) {
        Conversions convert = call.convert();
        return switch (call.operation()) {
            case NEGATE ->
                Scalar.compound("-" + call.number(0).operand(), call.number(0).type());
            case ADD, SUBTRACT, MULTIPLY -> arithmetic(call);
            case DIVIDE -> Scalar.compound(convert.real(call.get(0)).operand() + " / " + divisor(call), Type.DOUBLE);
            case MOD ->
                Scalar.compound(
                        call.number(0).operand() + " % " + divisor(call),
                        Conversions.widest(List.of(call.number(0), call.number(1))));
            case ABS -> Scalar.call(call.number(0).type(), "abs", call.number(0));
            case SIGN -> Scalar.call(Type.SMALL_INTEGER, "sign", call.number(0)).cast(Type.SMALL_INTEGER);
            case CEIL, FLOOR ->
                call.number(0).type().is(Type.Kind.INTEGER)
                        ? call.number(0)
                        : Scalar.call(withScale(call.number(0).type(), 0), lowerName(call), call.number(0));
            case ROUND, TRUNC -> call.get(0).type().is(Type.Kind.TIME) ? DateSql.translate(call) : rounded(call);
            case POWER -> real(call, "pow(" + call.number(0) + ", " + call.number(1) + ")");
            case SQRT, EXP, LN -> real(call, lowerName(call) + "(" + call.number(0) + ")");
            case LOG -> real(call, "ln(" + call.number(1) + ") / ln(" + call.number(0) + ")");
            case TO_INTEGER, TO_BIGINT -> {
                boolean cut = call.has(1)
                        && call.constant(1) != 0
                        && !call.get(0).type().is(Type.Kind.INTEGER);
                yield convert.to(
                        cut ? Scalar.call(withScale(call.number(0).type(), 0), "trunc", call.number(0)) : call.get(0),
                        call.operation() == Operation.TO_INTEGER ? Type.INTEGER : Type.BIGINT);
            }
            case TO_DECIMAL -> decimal(call);
            case TO_FLOAT -> convert.real(call.get(0));
            case IS_NUMBER -> Scalar.call(Type.TRUTH, "pc_is_number", call.text(0));
            default -> throw new IllegalArgumentException(call.operation().name());
        };
    }

    private static String lowerName(Call call) {
        return call.operation().name().toLowerCase(Locale.ROOT);
    }

    private static Type withScale(Type type, int scale) {
        return type.is(Type.Kind.DECIMAL) ? Type.decimal(Math.min(scale, type.scale())) : type;
    }

    /** The left side is widened, since SQL fails the whole query when a narrow type overflows. */
    private static Scalar arithmetic(Call call) {
        Scalar left = call.number(0);
        Scalar right = call.number(1);
        Type type = Conversions.widest(List.of(left, right));
        boolean product = call.operation() == Operation.MULTIPLY;
        if (type.is(Type.Kind.DECIMAL) && call.convert().exact()) {
            type = product ? Type.decimal(left.type().scale() + right.type().scale()) : type;
            left = left.cast(Type.decimal(left.type().scale()));
        } else if (type.is(Type.Kind.DECIMAL)) {
            type = Type.DOUBLE;
            left = left.cast(type);
        } else if (type.is(Type.Kind.INTEGER)) {
            type = product ? Type.BIGINT : type.size() < Type.INTEGER.size() ? Type.INTEGER : type;
            left = product || right.constant().isEmpty() ? left.cast(Type.BIGINT) : left;
        }
        return Scalar.compound(left.operand() + " " + call.operation().written() + " " + right.operand(), type);
    }

    private static String divisor(Call call) {
        Scalar divisor = call.number(1);
        if (divisor.sql().matches("[\\d.]*[1-9][\\d.]*")) {
            return divisor.sql();
        }
        call.convert()
                .failures()
                .add(divisor.operand() + " = 0 AND " + call.number(0).operand() + " IS NOT NULL", "division by zero");
        return "nullif(" + divisor + ", 0)";
    }

    private static Scalar rounded(Call call) {
        Scalar number = call.number(0);
        Scalar places = call.whole(1, 0);
        OptionalLong fixed = places.constant();
        if (number.type().is(Type.Kind.INTEGER) && fixed.orElse(-1) >= 0) {
            return number;
        }
        if (number.type().is(Type.Kind.DECIMAL) && call.convert().exact() && fixed.isPresent()) {
            return Scalar.call(withScale(number.type(), (int) fixed.getAsLong()), lowerName(call), number, places);
        }
        Scalar real = call.convert().real(number);
        return fixed.orElse(1) == 0
                ? Scalar.call(Type.DOUBLE, lowerName(call), real)
                : Scalar.call(Type.DOUBLE, "pc_" + lowerName(call), real, places);
    }

    private static Scalar real(Call call, String sql) {
        String given = call.arguments().stream()
                .map(each -> each.operand() + " IS NOT NULL")
                .collect(Collectors.joining(" AND "));
        call.convert()
                .failures()
                .add(given + " AND isfinite(try(" + sql + ")) IS NOT TRUE", call.operation() + " has no result");
        return Scalar.call(Type.DOUBLE, "try", sql);
    }

    /** With a scale, the result keeps it when it becomes text: 4.00. */
    private static Scalar decimal(Call call) {
        if (call.has(1)) {
            return call.convert().digits(call.get(0)).cast(Type.decimal((int) call.constant(1)));
        }
        if (call.convert().exact() && call.get(0).type().is(Type.Kind.TEXT)) {
            return call.convert().digits(call.get(0)).cast(Type.decimal(Translator.UNKNOWN_SCALE));
        }
        return call.number(0);
    }
}
