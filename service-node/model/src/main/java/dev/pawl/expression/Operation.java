package dev.pawl.expression;

import static dev.pawl.spi.rows.ValueType.BOOLEAN;
import static dev.pawl.spi.rows.ValueType.DECIMAL;
import static dev.pawl.spi.rows.ValueType.INTEGER;
import static dev.pawl.spi.rows.ValueType.STRING;
import static dev.pawl.spi.rows.ValueType.TIMESTAMP;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.ValueType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The catalogue of operators and functions, for the interpreter and for the translation of mappings to SQL.
 *
 * <p>A signature has a letter for each argument: n for a number, d for a date, t for anything that is then read as
 * text, and a for any type. Those after {@code ?} may be left out, and {@code *} repeats the last. With no result type,
 * the arguments decide it.
 */
public enum Operation {
    NOT(Family.LOGIC, "n", BOOLEAN, "NOT"),
    AND(Family.LOGIC, "nn", BOOLEAN, "AND"),
    OR(Family.LOGIC, "nn", BOOLEAN, "OR"),
    EQUAL(Family.LOGIC, "aa", BOOLEAN, "="),
    UNEQUAL(Family.LOGIC, "aa", BOOLEAN, "<>"),
    LESS(Family.LOGIC, "aa", BOOLEAN, "<"),
    AT_MOST(Family.LOGIC, "aa", BOOLEAN, "<="),
    GREATER(Family.LOGIC, "aa", BOOLEAN, ">"),
    AT_LEAST(Family.LOGIC, "aa", BOOLEAN, ">="),
    IIF(Family.LOGIC, "na?a", null),
    DECODE(Family.LOGIC, "aaa*", null),
    CHOOSE(Family.LOGIC, "na*", null),
    IN(Family.LOGIC, "aa*", BOOLEAN),
    ISNULL(Family.LOGIC, "a", BOOLEAN),
    GREATEST(Family.LOGIC, "a*", null),
    LEAST(Family.LOGIC, "a*", null),
    ERROR(Family.LOGIC, "t", null),
    ABORT(Family.LOGIC, "t", null),

    NEGATE(Family.NUMBER, "n", null, "-"),
    ADD(Family.NUMBER, "nn", null, "+"),
    SUBTRACT(Family.NUMBER, "nn", null, "-"),
    MULTIPLY(Family.NUMBER, "nn", null, "*"),
    DIVIDE(Family.NUMBER, "nn", DECIMAL, "/"),
    MOD(Family.NUMBER, "nn", null),
    ABS(Family.NUMBER, "n", null),
    SIGN(Family.NUMBER, "n", INTEGER),
    CEIL(Family.NUMBER, "n", null),
    FLOOR(Family.NUMBER, "n", null),
    /** Of a date too, as TRUNC is. */
    ROUND(Family.NUMBER, "a?a", null),
    TRUNC(Family.NUMBER, "a?a", null),
    POWER(Family.NUMBER, "nn", DECIMAL),
    SQRT(Family.NUMBER, "n", DECIMAL),
    EXP(Family.NUMBER, "n", DECIMAL),
    LN(Family.NUMBER, "n", DECIMAL),
    LOG(Family.NUMBER, "nn", DECIMAL),
    TO_INTEGER(Family.NUMBER, "t?n", INTEGER),
    TO_BIGINT(Family.NUMBER, "t?n", INTEGER),
    TO_DECIMAL(Family.NUMBER, "t?n", DECIMAL),
    TO_FLOAT(Family.NUMBER, "t", DECIMAL),
    IS_NUMBER(Family.NUMBER, "t", BOOLEAN),

    /** Also the operator {@code ||}. */
    CONCAT(Family.TEXT, "tt", STRING),
    TO_CHAR(Family.TEXT, "a?t", STRING),
    LENGTH(Family.TEXT, "t", INTEGER),
    UPPER(Family.TEXT, "t", STRING),
    LOWER(Family.TEXT, "t", STRING),
    INITCAP(Family.TEXT, "t", STRING),
    REVERSE(Family.TEXT, "t", STRING),
    SUBSTR(Family.TEXT, "tn?n", STRING),
    INSTR(Family.TEXT, "tt?nn", INTEGER),
    LTRIM(Family.TEXT, "t?t", STRING),
    RTRIM(Family.TEXT, "t?t", STRING),
    LPAD(Family.TEXT, "tn?t", STRING),
    RPAD(Family.TEXT, "tn?t", STRING),
    REPLACECHR(Family.TEXT, "nttt", STRING),
    REPLACESTR(Family.TEXT, "nttt*", STRING),
    CHR(Family.TEXT, "n", STRING),
    ASCII(Family.TEXT, "t", INTEGER),
    CHRCODE(Family.TEXT, "t", INTEGER),
    IS_SPACES(Family.TEXT, "t", BOOLEAN),
    INDEXOF(Family.TEXT, "tt*", INTEGER),
    REG_MATCH(Family.TEXT, "tt", BOOLEAN),
    REG_EXTRACT(Family.TEXT, "tt?n", STRING),
    REG_REPLACE(Family.TEXT, "ttt", STRING),
    MD5(Family.TEXT, "t", STRING),

    TO_DATE(Family.DATE, "t?t", TIMESTAMP),
    IS_DATE(Family.DATE, "t?t", BOOLEAN),
    ADD_TO_DATE(Family.DATE, "dtn", TIMESTAMP),
    LAST_DAY(Family.DATE, "d", TIMESTAMP),
    DATE_DIFF(Family.DATE, "ddt", DECIMAL),
    DATE_COMPARE(Family.DATE, "dd", INTEGER),
    GET_DATE_PART(Family.DATE, "dt", INTEGER),
    SET_DATE_PART(Family.DATE, "dtn", TIMESTAMP),
    MAKE_DATE_TIME(Family.DATE, "nnn?nnn", TIMESTAMP),
    SYSTIMESTAMP(Family.DATE, "?t", TIMESTAMP),

    SUM(Family.AGGREGATE, "n?n", null),
    AVG(Family.AGGREGATE, "n?n", DECIMAL),
    MIN(Family.AGGREGATE, "a?n", null),
    MAX(Family.AGGREGATE, "a?n", null),
    COUNT(Family.AGGREGATE, "a?n", INTEGER),
    FIRST(Family.AGGREGATE, "a?n", null),
    LAST(Family.AGGREGATE, "a?n", null),
    MEDIAN(Family.AGGREGATE, "n?n", DECIMAL),
    STDDEV(Family.AGGREGATE, "n?n", DECIMAL),
    VARIANCE(Family.AGGREGATE, "n?n", DECIMAL),

    CUME(Family.RUNNING, "n?n", null),
    SETVARIABLE(Family.RUNNING, "aa", null),
    SETMAXVARIABLE(Family.RUNNING, "aa", null),
    SETMINVARIABLE(Family.RUNNING, "aa", null),
    SETCOUNTVARIABLE(Family.RUNNING, "a", INTEGER);

    /** Aggregates and running functions work on rows, so only mappings have them. */
    public enum Family {
        LOGIC,
        NUMBER,
        TEXT,
        DATE,
        AGGREGATE,
        RUNNING
    }

    private final Family family;
    private final String signature;
    private final @Nullable ValueType result;
    private final @Nullable String symbol;

    Operation(Family family, String signature, @Nullable ValueType result) {
        this(family, signature, result, null);
    }

    Operation(Family family, String signature, @Nullable ValueType result, @Nullable String symbol) {
        this.family = family;
        this.signature = signature;
        this.result = result;
        this.symbol = symbol;
    }

    /** Those that are called by name. */
    public static List<Operation> functions() {
        return Arrays.stream(values()).filter(each -> each.symbol == null).toList();
    }

    public Family family() {
        return family;
    }

    /** Its name, or an operator's sign. */
    public String written() {
        return symbol == null ? name() : symbol;
    }

    /** Whether this argument, counted from 0, is one that the call may give as its result. */
    public boolean yields(int position, int count) {
        return switch (this) {
            case IIF, CHOOSE -> position > 0;
            case DECODE -> position > 0 && (position % 2 == 0 || position == count - 1);
            default -> false;
        };
    }

    /** Whether the last argument is a flag for letter case: it is when it is a number that follows texts. */
    public boolean endsWithCaseFlag(boolean firstIsText, boolean lastIsNumber) {
        return (this == IN || this == INDEXOF || this == GREATEST || this == LEAST) && firstIsText && lastIsNumber;
    }

    @Nullable
    ValueType result() {
        return result;
    }

    public char expects(int position) {
        String letters = signature.replace("?", "").replace("*", "");
        return letters.charAt(Math.min(position, letters.length() - 1));
    }

    void checkCount(int count) {
        int letters = signature.replace("?", "").replace("*", "").length();
        int least = signature.contains("?") ? signature.indexOf('?') : letters;
        boolean open = signature.endsWith("*");
        if (count < least || (count > letters && !open)) {
            String range = open ? "at least " + least : least == letters ? "" + least : least + " to " + letters;
            throw new ExpressionException(
                    name() + " takes " + range + (letters == 1 ? " argument" : " arguments") + ", not " + count);
        }
    }
}
