package dev.pawl.session.mapping;

import dev.pawl.spi.SessionException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.function.BinaryOperator;

/**
 * Arithmetic on exact numbers, digit for digit as PostgreSQL does it on numerics. Only the last result has to fit one
 * of DuckDB's decimals.
 *
 * @param text tells it from other formulas
 * @param scale the decimal places of its result
 */
record Formula(String text, Kind kind, int scale, Computation value) {
    static final int DIGITS = 38;
    static final int QUOTIENT_SCALE = 20;
    static final String ZERO_ADVICE = "; write nullif(divisor, 0) for NULL, or name such rows in rejects";

    /** PostgreSQL counts in groups of four digits, and gives a quotient at least four of them. */
    private static final int GROUP = 4;

    private static final int MAX_SCALE = 1000;

    /** Each includes those before it. */
    enum Kind {
        INTEGER,
        DECIMAL,
        /** Its places are not known beforehand, so its trailing zeros mean nothing. */
        QUOTIENT
    }

    /** From the inputs, of which none is NULL. */
    interface Computation {
        BigDecimal apply(BigDecimal[] inputs);

        default BigDecimal rounded(BigDecimal[] inputs, int places) {
            return apply(inputs).setScale(places, RoundingMode.HALF_UP);
        }
    }

    private record Division(Computation left, Computation right) implements Computation {
        @Override
        public BigDecimal apply(BigDecimal[] inputs) {
            return quotient(left.apply(inputs), right.apply(inputs));
        }

        /** A quotient by a short divisor is a half or far from one, so rounding once is the same, and much quicker. */
        @Override
        public BigDecimal rounded(BigDecimal[] inputs, int places) {
            BigDecimal dividend = left.apply(inputs);
            BigDecimal divisor = right.apply(inputs);
            int digits = divisor.precision() + Math.max(0, dividend.scale() - divisor.scale());
            return places >= 0 && places + digits < GROUP * (GROUP - weight(dividend) + weight(divisor))
                    ? dividend.divide(divisor(dividend, divisor), places, RoundingMode.HALF_UP)
                    : quotient(dividend, divisor).setScale(places, RoundingMode.HALF_UP);
        }
    }

    static Formula input(int position, Kind kind, int scale) {
        return new Formula("$" + position + kind + scale, kind, scale, inputs -> inputs[position]);
    }

    static Formula constant(String numeral) {
        BigDecimal number = new BigDecimal(numeral);
        return new Formula(numeral, numeral.contains(".") ? Kind.DECIMAL : Kind.INTEGER, number.scale(), any -> number);
    }

    Formula negated() {
        return new Formula(
                "-" + text, kind, scale, inputs -> value.apply(inputs).negate());
    }

    /** @param operator {@code + - * / // %} or {@code round} */
    Formula with(String operator, Formula right) {
        Kind wider = kind.compareTo(right.kind) > 0 ? kind : right.kind;
        int most = Math.max(scale, right.scale);
        int quotient = Math.max(most, QUOTIENT_SCALE);
        String both = operator + "(" + text + ", " + right.text + ")";
        return switch (operator) {
            case "+" -> new Formula(both, wider, most, of(BigDecimal::add, right));
            case "-" -> new Formula(both, wider, most, of(BigDecimal::subtract, right));
            case "*" ->
                new Formula(
                        both,
                        wider,
                        wider == Kind.QUOTIENT ? most : scale + right.scale,
                        of(BigDecimal::multiply, right));
            case "%" -> new Formula(both, wider, most, of(Formula::remainder, right));
            case "/" -> new Formula(both, Kind.QUOTIENT, quotient, new Division(value, right.value));
            case "//" ->
                wider == Kind.INTEGER
                        ? new Formula(both, wider, 0, of((a, b) -> a.divide(divisor(a, b), RoundingMode.DOWN), right))
                        : with("/", right);
            case "round" ->
                right.text.matches("-?\\d{1,2}")
                        ? new Formula(
                                both,
                                kind == Kind.INTEGER ? kind : Kind.DECIMAL,
                                Math.max(0, Math.min(Integer.parseInt(right.text), scale)),
                                rounded(right))
                        : new Formula(both, kind, scale, rounded(right));
            default -> throw new IllegalArgumentException(operator);
        };
    }

    /** The scale of the decimal that holds its result. */
    int resultScale() {
        return Math.min(scale, DIGITS);
    }

    BigDecimal result(BigDecimal[] inputs) {
        BigDecimal result = value.apply(inputs).setScale(resultScale(), RoundingMode.HALF_UP);
        if (result.precision() > DIGITS) {
            throw new SessionException(("%s has more than the %d digits before the point that fit beside %d places;"
                            + " put round(..., n) around the arithmetic, or cast an operand to double")
                    .formatted(result.stripTrailingZeros().toPlainString(), DIGITS - resultScale(), resultScale()));
        }
        return result;
    }

    private Computation of(BinaryOperator<BigDecimal> operation, Formula right) {
        return inputs -> operation.apply(value.apply(inputs), right.value.apply(inputs));
    }

    private static BigDecimal quotient(BigDecimal dividend, BigDecimal divisor) {
        int weight = weight(dividend) - weight(divisor) - (firstGroup(dividend) <= firstGroup(divisor) ? 1 : 0);
        int scale = Math.max(GROUP * (GROUP - weight), Math.max(dividend.scale(), divisor.scale()));
        return dividend.divide(divisor(dividend, divisor), Math.min(scale, MAX_SCALE), RoundingMode.HALF_UP);
    }

    /** Which group holds the first digit, counted leftwards from the one before the point. */
    private static int weight(BigDecimal number) {
        return number.signum() == 0 ? 0 : Math.floorDiv(number.precision() - number.scale() - 1, GROUP);
    }

    private static int firstGroup(BigDecimal number) {
        return Math.abs(number.scaleByPowerOfTen(-GROUP * weight(number)).intValue());
    }

    private static BigDecimal remainder(BigDecimal dividend, BigDecimal divisor) {
        return dividend.subtract(divisor.multiply(dividend.divide(divisor(dividend, divisor), 0, RoundingMode.DOWN)));
    }

    private Computation rounded(Formula places) {
        return inputs -> {
            int wanted = (int)
                    Math.max(-MAX_SCALE, Math.min(places.value.apply(inputs).longValue(), MAX_SCALE));
            return value.rounded(inputs, wanted).setScale(Math.max(wanted, 0), RoundingMode.UNNECESSARY);
        };
    }

    private static BigDecimal divisor(BigDecimal dividend, BigDecimal divisor) {
        if (divisor.signum() == 0) {
            throw new SessionException("division by zero (" + dividend.toPlainString() + " / 0)" + ZERO_ADVICE);
        }
        return divisor;
    }
}
