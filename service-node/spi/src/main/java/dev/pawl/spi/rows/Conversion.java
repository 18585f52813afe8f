package dev.pawl.spi.rows;

import dev.pawl.spi.rows.DataType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Gives batches other types. Whatever is not a change between numbers goes by way of the value's text. */
public final class Conversion {
    private final List<Field> fields;
    private final List<ValueReader> styled;
    private final IntFunction<ValueRule> rules;
    private final ValueReader reader;
    private final ValueWriter writer;
    private final ByteSink text = new ByteSink();

    /**
     * @param fields what the columns become, position by position
     * @param style of the text that is to become something else; its zone also joins timestamps with and without one
     */
    public Conversion(List<Field> fields, TextStyle style) {
        this(fields, ColumnStyles.all(style), IntUnaryOperator.identity());
    }

    /** @param given for each of the fields, the position of the column that {@code styles} knows it by */
    public Conversion(List<Field> fields, ColumnStyles styles, IntUnaryOperator given) {
        this(fields, styles, given, position -> ValueRule.NONE);
    }

    /** @param rules of each field, by its position */
    public Conversion(List<Field> fields, ColumnStyles styles, IntUnaryOperator given, IntFunction<ValueRule> rules) {
        this.fields = fields;
        this.rules = rules;
        this.styled = IntStream.range(0, fields.size())
                .mapToObj(position -> new ValueReader(styles.of(given.applyAsInt(position), fields.get(position))))
                .toList();
        this.reader = new ValueReader(TextStyle.in(styles.zone()));
        this.writer = new ValueWriter(TextStyle.in(styles.zone()));
    }

    /** Leaves out each row with a value that does not fit, and rejects it. */
    public Batch apply(Batch batch, RejectSink rejects) {
        SortedMap<Integer, String> faults = new TreeMap<>();
        return without(faults, apply(batch, faults), batch, rejects);
    }

    /** Keeps every row. A value that does not fit may become NULL, and its row is noted with the reason. */
    public Batch apply(Batch batch, SortedMap<Integer, String> faults) {
        List<Column> columns = new ArrayList<>();
        for (int position = 0; position < fields.size(); position++) {
            ValueRule rule = rules.apply(position);
            Column converted =
                    convert(batch.column(position), fields.get(position), styled.get(position), rule, faults);
            if (rule != ValueRule.NONE) {
                check(converted, fields.get(position), rule, faults);
            }
            columns.add(converted);
        }
        return new Batch(fields, columns, batch.size(), batch.origin());
    }

    /** Rejects the faulty rows, showing them as they were in {@code original}, and gives the rest. */
    public static Batch without(SortedMap<Integer, String> faults, Batch batch, Batch original, RejectSink rejects) {
        faults.forEach((row, reason) -> rejects.reject(original.place(row), reason, original.describe(row)));
        return faults.isEmpty() ? batch : batch.filter(row -> !faults.containsKey(row));
    }

    private void check(Column values, Field field, ValueRule rule, SortedMap<Integer, String> faults) {
        for (int row = 0; row < values.size(); row++) {
            try {
                if (!values.isNull(row)) {
                    rule.check(values, row);
                }
            } catch (BadValue e) {
                faults.putIfAbsent(row, e.about(field.name(), writer.text(values, row)));
            }
        }
    }

    private Column convert(
            Column from, Field to, ValueReader spelled, ValueRule rule, SortedMap<Integer, String> faults) {
        ValueRule.Reading reading = rule instanceof ValueRule.Reading own ? own : null;
        if (reading == null && (to.type().includes(from.type()) || from.fits(to.type()))) {
            return from.as(to.type());
        }
        Column converted = new Column(to.type(), from.size());
        for (int row = 0; row < from.size(); row++) {
            try {
                if (from.isNull(row)) {
                    converted.addNull();
                } else if (reading != null) {
                    int at = row;
                    reading.read(from, row, type -> alone(from, at, spelled, type), converted);
                } else {
                    convert(from, row, spelled, converted);
                }
            } catch (BadValue e) {
                faults.putIfAbsent(row, e.about(to.name(), writer.text(from, row)));
                converted.addNull();
            }
        }
        return converted;
    }

    private Column alone(Column from, int row, ValueReader spelled, DataType type) {
        Column value = new Column(type, 1);
        convert(from, row, spelled, value);
        return value;
    }

    private void convert(Column from, int row, ValueReader spelled, Column into) {
        Kind kind = from.type().kind();
        boolean toExact = into.type().kind() == Kind.INTEGER || into.type().kind() == Kind.DECIMAL;
        boolean toFloating = into.type().kind() == Kind.REAL || into.type().kind() == Kind.DOUBLE;
        if (toExact && from.isWide(row)) {
            into.addDecimal(from.decimal(row));
        } else if (toExact && (kind == Kind.INTEGER || kind == Kind.DECIMAL || kind == Kind.BOOLEAN)) {
            into.addScaled(from.number(row), from.type().scale());
        } else if (toExact && (kind == Kind.REAL || kind == Kind.DOUBLE) && Double.isFinite(from.floating(row))) {
            into.addDecimal(new BigDecimal(ValueWriter.shortest(from, row)).stripTrailingZeros());
        } else if (toFloating && kind == Kind.DOUBLE) {
            into.addFloating(from.floating(row));
        } else if ((toExact || toFloating) && from.type().equals(DataType.BITS) && from.length(row) > 0) {
            reader.read(new BigInteger(from.text(row), 2).toString(), into);
        } else if (kind == Kind.DECIMAL && into.type().kind() == Kind.BOOLEAN) {
            reader.read(from.decimal(row).stripTrailingZeros().toPlainString(), into);
        } else if (kind == Kind.TEXT) {
            spelled.read(from.bytes(), from.start(row), from.start(row) + from.length(row), into);
        } else {
            text.truncate(0);
            writer.write(from, row, text);
            reader.read(text.array(), 0, text.size(), into);
        }
    }
}
