package dev.pawl.expression;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Arithmetic, and conversion to numbers. Any NULL gives NULL. */
final class NumberFunctions {
    /** PowerCenter's high precision. */
    private static final MathContext DIVISION = new MathContext(28, RoundingMode.HALF_UP);

    private static final MathContext DOUBLE = new MathContext(15, RoundingMode.HALF_UP);
    private static final int MAX_PLACES = 100;
    private static final Pattern NUMBER =
            Pattern.compile("\\s*([+-]?(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?)\\s*");

    private NumberFunctions() {}

    static Value apply(Operation operation, Arguments given) {
        if (given.anyNull()) {
            return Value.NULL;
        }
        return switch (operation) {
            case NEGATE -> like(given, given.number(0).negate());
            case ADD -> like(given, given.number(0).add(given.number(1)));
            case SUBTRACT -> like(given, given.number(0).subtract(given.number(1)));
            case MULTIPLY -> like(given, given.number(0).multiply(given.number(1)));
            case DIVIDE ->
                Value.of(given.number(0).divide(divisor(given), DIVISION).stripTrailingZeros());
            case MOD -> like(given, given.number(0).remainder(divisor(given)));
            case ABS -> like(given, given.number(0).abs());
            case SIGN -> Value.of(given.number(0).signum());
            case CEIL -> like(given, given.number(0).setScale(0, RoundingMode.CEILING));
            case FLOOR -> like(given, given.number(0).setScale(0, RoundingMode.FLOOR));
            case ROUND, TRUNC ->
                given.get(0).type().isTime()
                        ? DateFunctions.apply(operation, given)
                        : like(given, scaled(given.number(0), given.integer(1, 0), operation == Operation.TRUNC));
            case POWER ->
                real(Math.pow(given.number(0).doubleValue(), given.number(1).doubleValue()));
            case SQRT -> real(Math.sqrt(given.number(0).doubleValue()));
            case EXP -> real(Math.exp(given.number(0).doubleValue()));
            case LN -> real(Math.log(given.number(0).doubleValue()));
            case LOG ->
                real(Math.log(given.number(1).doubleValue())
                        / Math.log(given.number(0).doubleValue()));
            case TO_INTEGER -> Value.of(whole(given).intValueExact());
            case TO_BIGINT -> Value.of(whole(given).longValueExact());
            case TO_FLOAT -> Value.of(leading(given).round(new MathContext(15)).stripTrailingZeros());
            case TO_DECIMAL ->
                Value.of(
                        given.has(1)
                                ? scaled(leading(given), given.integer(1), false)
                                : leading(given).stripTrailingZeros());
            case IS_NUMBER -> Value.of(NUMBER.matcher(given.text(0)).matches());
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    /** An integer when all the arguments are. */
    private static Value like(Arguments given, BigDecimal result) {
        boolean decimal = given.all().stream().anyMatch(each -> each.type() == ValueType.DECIMAL);
        return decimal ? Value.of(result.stripTrailingZeros()) : Value.of(result.longValueExact());
    }

    private static BigDecimal divisor(Arguments given) {
        if (given.number(1).signum() == 0) {
            throw new ExpressionException("division by zero");
        }
        return given.number(1);
    }

    private static BigDecimal scaled(BigDecimal number, int places, boolean truncate) {
        return number.setScale(
                Math.max(-MAX_PLACES, Math.min(MAX_PLACES, places)),
                truncate ? RoundingMode.DOWN : RoundingMode.HALF_UP);
    }

    private static Value real(double result) {
        return Value.of(new BigDecimal(result, DOUBLE).stripTrailingZeros());
    }

    private static BigDecimal whole(Arguments given) {
        return scaled(leading(given), 0, given.has(1) && given.get(1).isTrue());
    }

    /** The number that a text starts with, or else zero. */
    private static BigDecimal leading(Arguments given) {
        Matcher start = NUMBER.matcher(given.text(0));
        return start.lookingAt() ? ValueType.DECIMAL.parse(start.group(1)).asNumber() : BigDecimal.ZERO;
    }
}
