package dev.pawl.spi.rows;

import com.google.common.base.Utf8;
import dev.pawl.spi.rows.DataType.Kind;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The values of one column in a batch, in arrays, so that the hot paths make no object for a value. It is filled by
 * the {@code add} methods, which throw {@link BadValue} for what the type cannot hold, and only read after that.
 */
public final class Column {
    /** Every number of up to this many digits fits a long. */
    public static final int LONG_DIGITS = 18;

    private static final int MAX_DIGITS = 2000;
    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, power -> power * 10).limit(LONG_DIGITS + 1).toArray();
    private static final long[] NO_NUMBERS = {};
    private static final int[] NO_OFFSETS = {};
    private static final byte[] NO_BYTES = {};

    private final DataType type;
    /** Unscaled values up to this, and down to its negation, are held as longs. */
    private final long highest;

    private int size;
    private byte[] nulls;
    private long[] numbers = NO_NUMBERS;
    private int[] offsets = NO_OFFSETS;
    private byte[] bytes = NO_BYTES;
    private @Nullable BigDecimal @Nullable [] wide;

    public Column(DataType type, int rows) {
        this(type, rows, rows * 8);
    }

    /** Both sizes are only what to make room for at first. */
    public Column(DataType type, int rows, int byteCount) {
        this(type, 0, new byte[rows]);
        if (type.isBytes()) {
            offsets = new int[rows + 1];
            bytes = new byte[byteCount];
        } else {
            numbers = new long[rows];
        }
    }

    private Column(DataType type, int size, byte[] nulls) {
        this.type = type;
        this.size = size;
        this.nulls = nulls;
        this.highest = type.kind() == Kind.INTEGER
                ? Long.MAX_VALUE >> (Long.SIZE - type.precision())
                : powerOfTen(Math.min(type.precision(), LONG_DIGITS)) - 1;
    }

    /** Takes over arrays of values that are known to fit. */
    public static Column ofNumbers(DataType type, int size, byte[] nulls, long[] numbers) {
        Column column = new Column(type, size, nulls);
        column.numbers = numbers;
        return column;
    }

    /** Takes over arrays of values that are known to fit. Row {@code r} ends where row {@code r + 1} starts. */
    public static Column ofBytes(DataType type, int size, byte[] nulls, int[] offsets, byte[] bytes) {
        Column column = new Column(type, size, nulls);
        column.offsets = offsets;
        column.bytes = bytes;
        return column;
    }

    public static long powerOfTen(int exponent) {
        return POWERS_OF_TEN[exponent];
    }

    public DataType type() {
        return type;
    }

    public int size() {
        return size;
    }

    public boolean isNull(int row) {
        return nulls[row] != 0;
    }

    /** The first row that is NULL, or -1. */
    public int firstNull() {
        for (int row = 0; row < size; row++) {
            if (nulls[row] != 0) {
                return row;
            }
        }
        return -1;
    }

    /** 1 for each NULL. This and the other arrays may be longer than the column. */
    public byte[] nulls() {
        return nulls;
    }

    public long[] numbers() {
        return numbers;
    }

    public int[] offsets() {
        return offsets;
    }

    public byte[] bytes() {
        return bytes;
    }

    /** The bytes of all its texts. */
    public int byteCount() {
        return type.isBytes() ? offsets[size] : 0;
    }

    /** See {@link Kind} for what it means. */
    public long number(int row) {
        return numbers[row];
    }

    public double floating(int row) {
        return Double.longBitsToDouble(numbers[row]);
    }

    /** Whether a decimal is only to be had from {@link #decimal}. */
    public boolean isWide(int row) {
        return wide != null && wide[row] != null;
    }

    public BigDecimal decimal(int row) {
        BigDecimal held = wide == null ? null : wide[row];
        return held != null ? held : BigDecimal.valueOf(numbers[row], type.scale());
    }

    public int start(int row) {
        return offsets[row];
    }

    public int length(int row) {
        return offsets[row + 1] - offsets[row];
    }

    public String text(int row) {
        return new String(bytes, start(row), length(row), StandardCharsets.UTF_8);
    }

    /**
     * A Boolean, Long, BigDecimal, Float, Double, LocalDate, LocalTime, LocalDateTime, OffsetDateTime in UTC, String
     * or byte[]. An infinite date is the text {@code infinity} or {@code -infinity}.
     */
    public @Nullable Object object(int row) {
        if (isNull(row)) {
            return null;
        }
        return switch (type.kind()) {
            case BOOLEAN -> numbers[row] != 0;
            case INTEGER -> numbers[row];
            case DECIMAL -> decimal(row);
            case REAL -> (float) floating(row);
            case DOUBLE -> floating(row);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> moment(numbers[row]);
            case TEXT -> text(row);
            case BINARY -> Arrays.copyOfRange(bytes, offsets[row], offsets[row + 1]);
        };
    }

    public void addNull() {
        makeRoom();
        nulls[size] = 1;
        if (type.isBytes()) {
            offsets[size + 1] = offsets[size];
        } else {
            numbers[size] = 0;
        }
        size++;
    }

    /** Adds what {@link #number} gives, unchecked. */
    public void addNumber(long number) {
        require(!type.isBytes() && !isFloating(), "a whole number");
        put(number);
    }

    public void addFloating(double number) {
        require(isFloating(), "a floating number");
        double held = type.kind() == Kind.REAL ? (float) number : number;
        if (Double.isInfinite(held) && !Double.isInfinite(number)) {
            throw outOfRange();
        }
        put(Double.doubleToRawLongBits(held));
    }

    /** Adds a time or a timestamp. */
    public void addMicros(long micros) {
        if (type.scale() < DataType.MICROSECOND_DIGITS
                && micros % powerOfTen(DataType.MICROSECOND_DIGITS - type.scale()) != 0
                && !Moments.isInfinite(micros)) {
            throw new BadValue("has finer seconds than a " + type + " keeps; cut it with date_trunc in the mapping");
        }
        addNumber(micros);
    }

    /** Adds {@code unscaled / 10^scale} to an integer or decimal column. */
    public void addScaled(long unscaled, int scale) {
        int shift = type.scale() - scale;
        if (shift == 0 && unscaled <= highest && unscaled >= -highest && highest > 0) {
            addNumber(unscaled);
        } else if (shift > 0 && shift <= LONG_DIGITS && isWithin(unscaled, highest / powerOfTen(shift))) {
            addNumber(unscaled * powerOfTen(shift));
        } else if (shift < 0
                && shift >= -LONG_DIGITS
                && unscaled % powerOfTen(-shift) == 0
                && isWithin(unscaled / powerOfTen(-shift), highest)) {
            addNumber(unscaled / powerOfTen(-shift));
        } else {
            addDecimal(BigDecimal.valueOf(unscaled, scale));
        }
    }

    /** Adds to an integer or decimal column. */
    public void addDecimal(BigDecimal number) {
        if (number.precision() > MAX_DIGITS || Math.abs((long) number.scale()) > MAX_DIGITS) {
            throw new BadValue("has more than the limit of " + MAX_DIGITS + " digits");
        }
        BigDecimal scaled = type.precision() == 0 ? number.setScale(Math.max(number.scale(), 0)) : exactly(number);
        if (type.kind() == Kind.INTEGER) {
            if (scaled.unscaledValue().bitLength() >= type.precision()) {
                throw outOfRange();
            }
            addNumber(scaled.longValue());
        } else if (type.precision() > 0 && scaled.precision() > type.precision()) {
            throw outOfRange();
        } else if (type.precision() > 0 && scaled.precision() <= LONG_DIGITS) {
            addNumber(scaled.unscaledValue().longValue());
        } else {
            addNumber(0);
            setWide(size - 1, scaled);
        }
    }

    /** Replaces a value by a decimal that is known to fit. */
    public void setWide(int row, BigDecimal number) {
        if (wide == null) {
            wide = new BigDecimal[nulls.length];
        }
        wide[row] = number;
    }

    /** Adds bytes, which for a text column must be UTF-8. */
    public void addBytes(byte[] source, int start, int length) {
        require(type.isBytes(), "text");
        if (length > type.precision() && type.precision() > 0 && characters(source, start, length) > type.precision()) {
            throw new BadValue("is longer than the " + type.precision() + " characters of its column");
        }
        makeRoom();
        int end = offsets[size];
        if (length > bytes.length - end) {
            bytes = Arrays.copyOf(bytes, Math.max(end + length, bytes.length * 2));
        }
        System.arraycopy(source, start, bytes, end, length);
        offsets[++size] = end + length;
    }

    public void addText(String text) {
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        addBytes(encoded, 0, encoded.length);
    }

    /** Adds a value of a column of the same kind and scale. */
    public void addFrom(Column other, int row) {
        if (other.isNull(row)) {
            addNull();
        } else if (type.isBytes()) {
            addBytes(other.bytes, other.start(row), other.length(row));
        } else if (other.isWide(row)) {
            addDecimal(other.decimal(row));
        } else {
            put(other.numbers[row]);
        }
    }

    /** Takes back the values after the first {@code rows}. */
    /**
     * What it holds that its type does not allow, which the quick ways to add a value do not look for. Empty if
     * nothing.
     */
    String whyUnsound() {
        if (type.kind() == Kind.TEXT) {
            return Utf8.isWellFormed(bytes, 0, byteCount()) ? "" : "has bytes that are not UTF-8";
        }
        boolean bounded = highest > 0
                && highest < Long.MAX_VALUE
                && (type.kind() == Kind.INTEGER || type.precision() <= LONG_DIGITS);
        for (int row = 0; bounded && row < size; row++) {
            if ((numbers[row] > highest || numbers[row] < -highest - 1) && !isNull(row)) {
                return "has " + numbers[row] + ", which is out of the range of " + type;
            }
        }
        return "";
    }

    public void truncate(int rows) {
        Arrays.fill(nulls, rows, size, (byte) 0);
        if (wide != null) {
            Arrays.fill(wide, rows, size, null);
        }
        size = rows;
    }

    /** The same arrays under a type that can hold all the values. */
    Column as(DataType wider) {
        Column column = ofBytes(wider, size, nulls, offsets, bytes);
        column.numbers = numbers;
        column.wide = wide;
        return column;
    }

    /** Whether the values can stay as they are under a type of the same kind that is narrower than its own. */
    boolean fits(DataType narrower) {
        if (narrower.kind() != type.kind() || (narrower.scale() != type.scale() && !type.isPadded()) || wide != null) {
            return false;
        }
        long limit = type.isBytes() ? narrower.precision() : new Column(narrower, 0, NO_BYTES).highest;
        for (int row = 0; row < size; row++) {
            if (!isWithin(type.isBytes() ? length(row) : numbers[row], limit)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isWithin(long number, long limit) {
        return number <= limit && number >= -limit && limit > 0;
    }

    private Object moment(long number) {
        if (Moments.isInfinite(number)) {
            return number > 0 ? "infinity" : "-infinity";
        }
        if (type.kind() == Kind.DATE) {
            return LocalDate.ofEpochDay(number);
        }
        if (type.kind() == Kind.TIME) {
            return number == Moments.MICROS_PER_DAY ? "24:00:00" : LocalTime.ofNanoOfDay(number * 1000);
        }
        return type.kind() == Kind.TIMESTAMP
                ? Moments.dateTime(number)
                : Moments.instant(number).atOffset(ZoneOffset.UTC);
    }

    private BigDecimal exactly(BigDecimal number) {
        try {
            return number.setScale(type.scale(), RoundingMode.UNNECESSARY);
        } catch (ArithmeticException e) {
            throw new BadValue("has more decimal places than " + type + " keeps; round it in the mapping");
        }
    }

    private BadValue outOfRange() {
        return new BadValue("is out of the range of " + type);
    }

    private static int characters(byte[] utf8, int start, int length) {
        int count = 0;
        for (int at = start; at < start + length; at++) {
            count += (utf8[at] & 0xC0) == 0x80 ? 0 : 1;
        }
        return count;
    }

    private void makeRoom() {
        if (size == nulls.length) {
            grow();
        }
    }

    private void grow() {
        int rows = Math.max(16, size * 2);
        nulls = Arrays.copyOf(nulls, rows);
        if (type.isBytes()) {
            offsets = Arrays.copyOf(offsets, rows + 1);
        } else {
            numbers = Arrays.copyOf(numbers, rows);
        }
        if (wide != null) {
            wide = Arrays.copyOf(Objects.requireNonNull(wide), rows);
        }
    }

    private void put(long number) {
        makeRoom();
        numbers[size++] = number;
    }

    private boolean isFloating() {
        return type.kind() == Kind.DOUBLE || type.kind() == Kind.REAL;
    }

    private void require(boolean fits, String value) {
        if (!fits) {
            throw new IllegalStateException("a column of type " + type + " was given " + value);
        }
    }
}
