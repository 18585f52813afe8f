package dev.pawl.session.mapping;

import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds a key that comes twice, among more rows than fit in memory. */
public final class RepeatedKeys {
    private RepeatedKeys() {}

    /** One of the rows that the stream has more than once, as a line of CSV. */
    public static Optional<String> find(SessionContext context, RowStream keys) throws IOException {
        String columns = IntStream.range(0, keys.fields().size())
                .mapToObj(position -> "c" + position)
                .collect(Collectors.joining(", "));
        try (DuckDb engine = new DuckDb(
                        context.settings(),
                        context.memory().bytes(),
                        context.zone(),
                        context.supervisor()::isStopping);
                RowStream repeated = engine.query(
                        "looking for repeated keys",
                        "SELECT %1$s FROM %2$s GROUP BY %1$s HAVING count(*) > 1 LIMIT 1"
                                .formatted(columns, engine.register(keys).table()),
                        "")) {
            return Optional.ofNullable(repeated.next()).map((Batch batch) -> batch.describe(0));
        }
    }
}
