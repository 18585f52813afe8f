package dev.pawl.session.mapping;

import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;

/** Makes formulas functions of one engine, which calls them on threads of its own. */
final class Formulas {
    private final DuckDb engine;
    private final Map<String, String> names = new HashMap<>();

    Formulas(DuckDb engine) {
        this.engine = engine;
    }

    /** SQL that computes it from {@code $1}, {@code $2} and so on. Equal formulas get equal SQL, as GROUP BY needs. */
    String call(Formula formula, List<ExactType> inputs) {
        String name = names.computeIfAbsent(
                formula.text() + inputs,
                unused -> engine.register(
                        inputs.stream().map(ExactType::sql).toList(),
                        ExactType.decimal(formula.resultScale()).sql(),
                        (rows, results) -> compute(formula, inputs, rows, results)));
        List<String> arguments = IntStream.range(0, inputs.size())
                .mapToObj(
                        at -> "CAST($%d AS %s)".formatted(at + 1, inputs.get(at).sql()))
                .toList();
        return name + "(" + String.join(", ", arguments) + ")";
    }

    private static void compute(
            Formula formula, List<ExactType> types, DuckDBDataChunkReader rows, DuckDBWritableVector results) {
        DuckDBReadableVector[] vectors =
                IntStream.range(0, types.size()).mapToObj(rows::vector).toArray(DuckDBReadableVector[]::new);
        BigDecimal[] inputs = new BigDecimal[vectors.length];
        for (long row = 0, count = rows.rowCount(); row < count; row++) {
            int given = 0;
            for (; given < inputs.length && !vectors[given].isNull(row); given++) {
                inputs[given] = read(vectors[given], types.get(given), row);
            }
            if (given < inputs.length) {
                results.setNull(row);
            } else {
                results.setBigDecimal(row, formula.result(inputs));
            }
        }
    }

    private static BigDecimal read(DuckDBReadableVector vector, ExactType type, long row) {
        if (!type.integer()) {
            return vector.getBigDecimal(row);
        }
        return type.whole() > ExactType.LONG_DIGITS
                ? new BigDecimal(vector.getHugeInt(row))
                : BigDecimal.valueOf(vector.getLong(row));
    }
}
