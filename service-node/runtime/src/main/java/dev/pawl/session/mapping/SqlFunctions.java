package dev.pawl.session.mapping;

import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBScalarFunction;
import org.duckdb.DuckDBScalarFunctionBuilder;

/** Makes Java code a function of DuckDB's. */
final class SqlFunctions {
    /** On both sides of a function's error, which the driver wraps in a stack trace. */
    static final String MARK = "\u001f";

    private SqlFunctions() {}

    /** The types are named as in SQL. */
    static String register(
            DuckDBConnection connection,
            String name,
            List<String> parameters,
            String result,
            DuckDBScalarFunction body) {
        List<DuckDBLogicalType> types = new ArrayList<>();
        try (DuckDBScalarFunctionBuilder function = DuckDBFunctions.scalarFunction()) {
            for (String parameter : parameters) {
                function.withParameter(type(parameter, types));
            }
            function.withName(name)
                    .withReturnType(type(result, types))
                    .withVectorizedFunction((rows, results) -> {
                        try {
                            body.apply(rows, results);
                        } catch (SessionException e) {
                            throw new SessionException(MARK + e.getMessage() + MARK);
                        }
                    })
                    .register(connection);
            // The driver lists every function of every database, for as long as the process lives.
            DuckDBDriver.clearFunctionsRegistry();
            return name;
        } catch (SQLException e) {
            throw new UncheckedIOException(new IOException(e));
        } finally {
            types.forEach(DuckDBLogicalType::close);
        }
    }

    private static DuckDBLogicalType type(String name, List<DuckDBLogicalType> made) throws SQLException {
        Optional<ExactType> decimal = ExactType.of(name).filter(exact -> !exact.integer());
        made.add(
                decimal.isPresent()
                        ? DuckDBLogicalType.decimal(
                                decimal.get().whole() + decimal.get().scale(),
                                decimal.get().scale())
                        : DuckDBLogicalType.of(DuckDBColumnType.valueOf(name)));
        return made.get(made.size() - 1);
    }
}
