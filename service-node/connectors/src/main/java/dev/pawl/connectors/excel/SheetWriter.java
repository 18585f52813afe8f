package dev.pawl.connectors.excel;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.OutputFile;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.text.TextLayout;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.List;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.dhatim.fastexcel.RichText;
import org.dhatim.fastexcel.Worksheet;
import org.jspecify.annotations.Nullable;

/**
 * Writes a workbook of one sheet. A value that no cell of its type can hold exactly becomes text, and text is never a
 * formula.
 */
record SheetWriter(TargetSpec target, List<Field> fields) implements FormatWriter {
    private static final int MOST_CHARACTERS = 32_767;
    private static final double WHOLE_BELOW = 1e15;
    private static final long FIRST_MOMENT = Moments.micros(LocalDateTime.of(1900, 3, 1, 0, 0));
    private static final long END_MOMENT = Moments.micros(LocalDateTime.of(10_000, 1, 1, 0, 0));

    @Override
    public boolean mayRefuse() {
        return true;
    }

    @Override
    public String fault(Batch batch, int row) {
        for (int at = 0; at < fields.size(); at++) {
            Column column = batch.column(at);
            if (column.type().isBytes()
                    && !column.isNull(row)
                    && column.length(row) > MOST_CHARACTERS / 3
                    && ValueWriter.PLAIN.text(column, row).length() > MOST_CHARACTERS) {
                return fields.get(at).name() + " is longer than the 32,767 characters that a cell holds";
            }
        }
        return "";
    }

    @Override
    public void write(@Nullable InputFile before, RowStream rows, OutputFile file) throws IOException {
        try (OutputStream out = new BufferedOutputStream(file.open())) {
            org.dhatim.fastexcel.Workbook book =
                    new org.dhatim.fastexcel.Workbook(CloseShieldOutputStream.wrap(out), "Pawl", null);
            Worksheet sheet = book.newWorksheet(target.layout().get(Excel.SHEET).orElse("Sheet1"));
            boolean headed = !Boolean.FALSE.equals(new TextLayout(target.layout()).header());
            for (int at = 0; at < fields.size(); at++) {
                sheet.width(
                        at,
                        Math.min(
                                60,
                                Math.max(
                                                fields.get(at).name().length(),
                                                fields.get(at).type().kind() == DataType.Kind.TIMESTAMP ? 19 : 15)
                                        + 2));
                if (headed) {
                    put(fields.get(at).name(), sheet, 0, at);
                }
            }
            int written = headed ? 1 : 0;
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                write(batch, sheet, written);
                written += batch.size();
            }
            book.finish();
        }
    }

    @Override
    public void writeNothing(OutputFile file) throws IOException {
        write(null, RowStream.of(fields, List.of()), file);
    }

    private void write(Batch batch, Worksheet sheet, int top) throws IOException {
        if (top + batch.size() > Worksheet.MAX_ROWS) {
            throw new SessionException(
                    target.name() + " would have more than the 1,048,576 rows that a sheet holds; write CSV, or several"
                            + " files with file-name-column");
        } else if (batch.size() == 0) {
            return;
        }
        ValueWriter writer = new ValueWriter(TextStyle.in(target.host().zone()));
        for (int at = 0; at < fields.size(); at++) {
            Column column = batch.column(at);
            for (int row = 0; row < batch.size(); row++) {
                if (column.isNull(row)) {
                    continue;
                }
                Number number = number(column, row);
                if (number != null) {
                    sheet.value(top + row, at, number);
                } else if (column.type().kind() == DataType.Kind.BOOLEAN) {
                    sheet.value(top + row, at, column.number(row) != 0);
                } else {
                    put(writer.text(column, row), sheet, top + row, at);
                }
            }
            String format = format(column.type());
            if (!format.isEmpty()) {
                sheet.range(top, at, top + batch.size() - 1, at)
                        .style()
                        .format(format)
                        .set();
            }
        }
        sheet.flush();
    }

    /** The library marks only a run of rich text as one whose outer blanks count. */
    private static void put(String text, Worksheet sheet, int row, int column) {
        String escaped = CellText.escaped(text);
        if (escaped.strip().length() == escaped.length()) {
            sheet.inlineString(row, column, escaped);
        } else {
            sheet.inlineString(
                    row, column, RichText.builder().run(escaped).end().build());
        }
    }

    private static @Nullable Number number(Column column, int row) {
        return switch (column.type().kind()) {
            case INTEGER ->
                Math.abs((double) column.number(row)) < WHOLE_BELOW ? Long.valueOf(column.number(row)) : null;
            case DECIMAL -> {
                BigDecimal value = column.decimal(row).stripTrailingZeros();
                yield value.precision() <= CellValues.DIGITS
                                && Math.abs(value.doubleValue()) < WHOLE_BELOW
                                && value.scale() < 300
                        ? value
                        : null;
            }
            case REAL, DOUBLE ->
                Double.isFinite(column.floating(row)) ? new BigDecimal(ValueWriter.PLAIN.text(column, row)) : null;
            case DATE ->
                Math.abs((double) column.number(row)) < END_MOMENT / Moments.MICROS_PER_DAY
                        ? day(column.number(row) * Moments.MICROS_PER_DAY)
                        : null;
            case TIMESTAMP -> day(column.number(row));
            case TIME ->
                column.number(row) % 1000 == 0
                        ? Double.valueOf((double) column.number(row) / Moments.MICROS_PER_DAY)
                        : null;
            case BOOLEAN, TIMESTAMPTZ, TEXT, BINARY -> null;
        };
    }

    private static @Nullable Double day(long micros) {
        return micros >= FIRST_MOMENT && micros < END_MOMENT && micros % 1000 == 0
                ? DayNumbers.EXCEL_1900.number(micros)
                : null;
    }

    private static String format(DataType type) {
        return switch (type.kind()) {
            case INTEGER -> type.equals(DataType.BIGINT) ? "0" : "";
            case DECIMAL ->
                type.precision() == 0 || type.scale() > CellValues.DIGITS
                        ? ""
                        : type.scale() <= 0 ? "0" : "0." + "0".repeat(type.scale());
            case DATE -> "yyyy-mm-dd";
            case TIMESTAMP -> "yyyy-mm-dd hh:mm:ss";
            case TIME -> "hh:mm:ss";
            case REAL, DOUBLE, BOOLEAN, TIMESTAMPTZ, TEXT, BINARY -> "";
        };
    }
}
