package dev.pawl.session.mapping;

import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBScalarFunctionBuilder;
import org.duckdb.DuckDBWritableVector;

/** Makes formulas functions of one engine, which calls them on threads of its own. */
final class Formulas {
    /** On both sides of a formula's error, which the driver wraps in a stack trace. */
    static final String MARK = "\u001f";

    private final DuckDb engine;
    private final Map<String, String> names = new HashMap<>();

    Formulas(DuckDb engine) {
        this.engine = engine;
    }

    /** SQL that computes it from {@code $1}, {@code $2} and so on. Equal formulas get equal SQL, as GROUP BY needs. */
    String call(Formula formula, List<ExactType> inputs) {
        String name = names.computeIfAbsent(
                formula.text() + inputs, unused -> register("pawl_formula_" + names.size(), formula, inputs));
        List<String> arguments = IntStream.range(0, inputs.size())
                .mapToObj(
                        at -> "CAST($%d AS %s)".formatted(at + 1, inputs.get(at).sql()))
                .toList();
        return name + "(" + String.join(", ", arguments) + ")";
    }

    private String register(String name, Formula formula, List<ExactType> inputs) {
        List<DuckDBLogicalType> types = new ArrayList<>();
        try (DuckDBScalarFunctionBuilder function = DuckDBFunctions.scalarFunction()) {
            for (ExactType input : inputs) {
                function.withParameter(type(input, types));
            }
            engine.register(function.withName(name)
                    .withReturnType(type(ExactType.decimal(formula.resultScale()), types))
                    .withVectorizedFunction((rows, results) -> compute(formula, inputs, rows, results)));
            // The driver lists every function of every database, for as long as the process lives.
            DuckDBDriver.clearFunctionsRegistry();
            return name;
        } catch (SQLException e) {
            throw new UncheckedIOException(new IOException(e));
        } finally {
            types.forEach(DuckDBLogicalType::close);
        }
    }

    private static DuckDBLogicalType type(ExactType type, List<DuckDBLogicalType> made) throws SQLException {
        made.add(
                type.integer()
                        ? DuckDBLogicalType.of(DuckDBColumnType.valueOf(type.sql()))
                        : DuckDBLogicalType.decimal(type.whole() + type.scale(), type.scale()));
        return made.get(made.size() - 1);
    }

    private static void compute(
            Formula formula, List<ExactType> types, DuckDBDataChunkReader rows, DuckDBWritableVector results) {
        DuckDBReadableVector[] vectors =
                IntStream.range(0, types.size()).mapToObj(rows::vector).toArray(DuckDBReadableVector[]::new);
        BigDecimal[] inputs = new BigDecimal[vectors.length];
        try {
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
        } catch (SessionException e) {
            throw new SessionException(MARK + e.getMessage() + MARK);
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
