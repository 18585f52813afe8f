package dev.pawl.session.mapping;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns the origins of rows into a column of numbers that can pass through SQL, and back. */
final class Places {
    private static final long NUMBER = (1L << Batch.Origin.NUMBER_BITS) - 1;

    private final List<String> prefixes = new ArrayList<>();
    private final Map<String, Integer> indexes = new HashMap<>();

    /** The same rows, with their places last. */
    RowStream added(RowStream rows) {
        List<Field> fields = Stream.concat(rows.fields().stream(), Stream.of(new Field(Lineage.PLACE, DataType.BIGINT)))
                .toList();
        return rows.map(fields, batch -> {
            long[] indexes = Stream.of(batch.origin().prefix().split(Batch.Origin.BETWEEN_PREFIXES, -1))
                    .mapToLong(prefix -> (long) index(prefix) << Batch.Origin.NUMBER_BITS)
                    .toArray();
            long[] places = new long[batch.size()];
            for (int row = 0; row < places.length; row++) {
                long number = batch.origin().numbers()[row];
                places[row] = indexes[(int) (number >>> Batch.Origin.NUMBER_BITS)] | (number & NUMBER);
            }
            List<Column> columns = new ArrayList<>(batch.columns());
            columns.add(Column.ofNumbers(DataType.BIGINT, places.length, new byte[places.length], places));
            return new Batch(fields, columns, batch.size(), batch.origin());
        });
    }

    /** The same rows without their last column, which becomes their origin unless it is NULL. */
    RowStream taken(RowStream rows) {
        return rows.map(rows.fields().subList(0, rows.fields().size() - 1), this::taken);
    }

    private Batch taken(Batch batch) {
        int last = batch.columns().size() - 1;
        Batch rest = batch.project(IntStream.range(0, last).toArray());
        Column places = batch.column(last);
        if (places.firstNull() >= 0) {
            return rest;
        }
        Map<Integer, Integer> local = new LinkedHashMap<>();
        long[] numbers = new long[batch.size()];
        int index = -1;
        long high = 0;
        for (int row = 0; row < numbers.length; row++) {
            if (places.number(row) >>> Batch.Origin.NUMBER_BITS != index) {
                index = (int) (places.number(row) >>> Batch.Origin.NUMBER_BITS);
                high = (long) local.computeIfAbsent(index, unused -> local.size()) << Batch.Origin.NUMBER_BITS;
            }
            numbers[row] = high | (places.number(row) & NUMBER);
        }
        String prefix = String.join(
                Batch.Origin.BETWEEN_PREFIXES,
                local.keySet().stream().map(this::prefix).toList());
        return new Batch(rest.fields(), rest.columns(), rest.size(), new Batch.Origin(prefix, numbers));
    }

    private synchronized int index(String prefix) {
        return indexes.computeIfAbsent(prefix, unused -> {
            prefixes.add(prefix);
            return prefixes.size() - 1;
        });
    }

    private synchronized String prefix(int index) {
        return prefixes.get(index);
    }
}
