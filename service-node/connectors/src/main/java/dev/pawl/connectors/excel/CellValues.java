package dev.pawl.connectors.excel;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/** Spells a cell as the source spells text, so that typed cells and text cells are read alike. */
final class CellValues {
    static final int DIGITS = 15;
    private static final MathContext SHOWN = new MathContext(DIGITS);
    private static final int MOST_EXPONENT = 400;

    private final DayNumbers days;
    private final TextStyle style;
    private final ValueWriter writer;
    private final ValueReader reader;
    private final Column date = new Column(DataType.DATE, 2);
    private final Column timestamp = new Column(DataType.TIMESTAMP, 2);

    CellValues(DayNumbers days, TextStyle style) {
        this.days = days;
        this.style = style;
        this.writer = new ValueWriter(style);
        this.reader = new ValueReader(style);
    }

    /** @throws BadValue if it has no value for a column of this type */
    String text(Cell cell, DataType type) {
        CellFormat format = cell.format();
        if (!cell.fault().isEmpty()) {
            throw new BadValue(cell.fault());
        } else if (format == null) {
            return cell.value();
        }
        try {
            return switch (format.kind()) {
                case NUMBER -> number(cell.value(), type);
                case CODE -> padded(number(cell.value(), type), format.width());
                case DATE, TIMESTAMP, TIME, DURATION -> moment(Double.parseDouble(cell.value()), format.kind());
            };
        } catch (NumberFormatException e) {
            throw new BadValue("is stored as a number, but is none");
        }
    }

    /** A sheet shows 15 digits. Those after them are the noise of binary fractions. */
    private String number(String stored, DataType type) {
        if (isShort(stored) || type.kind() == DataType.Kind.DOUBLE || type.kind() == DataType.Kind.REAL) {
            return stored.replace('.', style.decimalSeparator());
        }
        if (stored.length() > MOST_EXPONENT) {
            throw new NumberFormatException();
        }
        BigDecimal exact = new BigDecimal(stored);
        if (Math.abs((long) exact.scale()) > MOST_EXPONENT) {
            throw new NumberFormatException();
        }
        BigDecimal shown = exact.round(SHOWN).stripTrailingZeros();
        if (exact.precision() - exact.scale() > DIGITS) {
            throw new BadValue("is a number of more than 15 digits, of which a sheet keeps only the first 15; have"
                    + " it sent as text, or declare the column a double");
        }
        return shown.toPlainString().replace('.', style.decimalSeparator());
    }

    private static boolean isShort(String stored) {
        return stored.length() <= DIGITS
                && stored.indexOf('E') < 0
                && stored.indexOf('e') < 0
                && (stored.indexOf('.') < 0 || !stored.endsWith("0"));
    }

    private static String padded(String number, int width) {
        return CharMatcher.inRange('0', '9').matchesAllOf(number) ? Strings.padStart(number, width, '0') : number;
    }

    private String moment(double number, CellFormat.Kind kind) {
        long span = DayNumbers.micros(number);
        if (kind == CellFormat.Kind.DURATION
                || (kind == CellFormat.Kind.TIME && span >= 0 && span <= Moments.MICROS_PER_DAY)) {
            Duration time = Duration.of(Math.abs(span), ChronoUnit.MICROS);
            return "%s%02d:%02d:%02d%s"
                    .formatted(
                            span < 0 ? "-" : "",
                            time.toHours(),
                            time.toMinutesPart(),
                            time.toSecondsPart(),
                            time.toMillisPart() == 0 ? "" : ".%03d".formatted(time.toMillisPart()));
        }
        long micros = days.moment(number);
        boolean isDay = micros % Moments.MICROS_PER_DAY == 0 && kind == CellFormat.Kind.DATE;
        Column column = isDay ? date : timestamp;
        column.truncate(0);
        column.addNumber(isDay ? micros / Moments.MICROS_PER_DAY : micros);
        String text = writer.text(column, 0);
        if (style.dates() != null) {
            reader.read(text, column);
            if (column.number(1) != column.number(0)) {
                throw new BadValue(
                        "is " + ValueWriter.PLAIN.text(column, 0) + ", of which date-format would lose a part");
            }
        }
        return text;
    }
}
