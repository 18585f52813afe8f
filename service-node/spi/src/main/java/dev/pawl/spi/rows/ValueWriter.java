package dev.pawl.spi.rows;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.pawl.spi.rows.DataType.Kind;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HexFormat;

/** Turns values into the text that {@link ValueReader} reads back to the same values. */
public final class ValueWriter {
    public static final ValueWriter PLAIN = new ValueWriter(TextStyle.PLAIN);

    private final TextStyle style;

    public ValueWriter(TextStyle style) {
        this.style = style;
    }

    /** Of a value that is not NULL. */
    public String text(Column column, int row) {
        ByteSink out = new ByteSink();
        write(column, row, out);
        return out.toString();
    }

    /** Writes a value that is not NULL. */
    public void write(Column column, int row, ByteSink out) {
        switch (column.type().kind()) {
            case TEXT -> out.put(column.bytes(), column.start(row), column.length(row));
            case INTEGER, DECIMAL -> writeExact(column, row, out);
            case BOOLEAN -> out.put(column.number(row) != 0 ? "true" : "false");
            case REAL, DOUBLE -> out.put(shortest(column, row).replace('.', style.decimalSeparator()));
            case TIME -> writeTime(column.number(row), out);
            case DATE, TIMESTAMP, TIMESTAMPTZ -> writeMoment(column.type().kind(), column.number(row), out);
            case BINARY -> {
                int start = column.start(row);
                out.put("\\x" + HexFormat.of().formatHex(column.bytes(), start, start + column.length(row)));
            }
        }
    }

    /** Writes a timestamp as it is held, with no offset. */
    public static void writeClock(long micros, ByteSink out) {
        writeDate(Math.floorDiv(micros, Moments.MICROS_PER_DAY), out);
        out.put(' ');
        writeTime(Math.floorMod(micros, Moments.MICROS_PER_DAY), out);
    }

    /** The fewest digits that give the same floating-point number, with an exponent only where it is extreme. */
    static String shortest(Column column, int row) {
        double number = column.floating(row);
        String text = column.type().kind() == Kind.REAL
                ? NumberOutput.toString((float) number, true)
                : NumberOutput.toString(number, true);
        boolean ordinary = Math.abs(number) >= 1e-7 && Math.abs(number) < 1e21;
        return ordinary && text.contains("E")
                ? new BigDecimal(text).stripTrailingZeros().toPlainString()
                : text;
    }

    private void writeExact(Column column, int row, ByteSink out) {
        long unscaled = column.number(row);
        int scale = column.type().scale();
        if (column.isWide(row) || scale > Column.LONG_DIGITS || unscaled == Long.MIN_VALUE) {
            out.put(column.decimal(row).toPlainString().replace('.', style.decimalSeparator()));
            return;
        }
        if (unscaled < 0) {
            out.put('-');
        }
        long magnitude = Math.abs(unscaled);
        out.putDigits(magnitude / Column.powerOfTen(scale), 1);
        if (scale > 0) {
            out.put(style.decimalSeparator());
            out.putDigits(magnitude % Column.powerOfTen(scale), scale);
        }
    }

    private void writeMoment(Kind kind, long moment, ByteSink out) {
        if (Moments.isInfinite(moment)) {
            out.put(moment > 0 ? "infinity" : "-infinity");
            return;
        }
        DatePattern pattern = style.dates();
        if (kind == Kind.DATE && pattern == null) {
            writeDate(moment, out);
            return;
        }
        ZoneOffset offset =
                kind == Kind.TIMESTAMPTZ ? style.zone().getRules().getOffset(Moments.instant(moment)) : ZoneOffset.UTC;
        long clock = kind == Kind.DATE
                ? moment * Moments.MICROS_PER_DAY
                : moment + offset.getTotalSeconds() * Moments.MICROS_PER_SECOND;
        if (pattern == null) {
            writeClock(clock, out);
        } else {
            out.put(pattern.format(Moments.dateTime(clock).atZone(offset)));
            if (kind == Kind.DATE || pattern.hasTime()) {
                return;
            }
            out.put(' ');
            writeTime(Math.floorMod(clock, Moments.MICROS_PER_DAY), out);
        }
        if (kind == Kind.TIMESTAMPTZ) {
            out.put(offset.equals(ZoneOffset.UTC) ? "+00:00" : offset.getId());
        }
    }

    private static void writeDate(long days, ByteSink out) {
        LocalDate date = LocalDate.ofEpochDay(days);
        if (date.getYear() < 0 || date.getYear() > 9999) {
            out.put(date.toString());
            return;
        }
        out.putDigits(date.getYear(), 4);
        out.put('-');
        out.putDigits(date.getMonthValue(), 2);
        out.put('-');
        out.putDigits(date.getDayOfMonth(), 2);
    }

    private static void writeTime(long micros, ByteSink out) {
        long seconds = micros / Moments.MICROS_PER_SECOND;
        out.putDigits(seconds / 3600, 2);
        out.put(':');
        out.putDigits(seconds / 60 % 60, 2);
        out.put(':');
        out.putDigits(seconds % 60, 2);
        long fraction = micros % Moments.MICROS_PER_SECOND;
        if (fraction != 0) {
            out.put('.');
            out.putDigits(fraction, DataType.MICROSECOND_DIGITS);
            while (out.array()[out.size() - 1] == '0') {
                out.truncate(out.size() - 1);
            }
        }
    }
}
