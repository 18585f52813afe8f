package dev.pawl.session.database;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * A condition for a database, which every row that a mapping needs is sure to meet.
 *
 * @param operator {@code IN}, {@code >=} or {@code <=}
 */
public record RowFilter(String column, String operator, List<Value> values, boolean orNull) {
    public static final String IN = "IN";

    /** Numbers are written out, since drivers limit the number of parameters. */
    public Query appendTo(Query query, Dialect dialect) {
        List<String> pieces = new ArrayList<>(query.pieces());
        List<Value> bound = new ArrayList<>(query.values());
        StringJoiner list =
                new StringJoiner(", ", dialect.quote(column) + " " + operator + " (", ")").setEmptyValue("1 = 0");
        for (Value value : values) {
            Optional<String> constant = value.type() == ValueType.DECIMAL
                    ? Optional.of(value.asNumber().toPlainString())
                    : value.type() == ValueType.STRING
                            ? dialect.filtering().constant(value.asText())
                            : Optional.empty();
            list.add(constant.orElse(Query.GAP));
            if (constant.isEmpty()) {
                bound.add(value);
            }
        }
        String last = pieces.remove(pieces.size() - 1);
        pieces.addAll(List.of((last + " AND (" + list + (orNull ? " OR " + dialect.quote(column) + " IS NULL)" : ")"))
                .split(Query.GAP, -1)));
        return new Query(pieces, bound, query.zone());
    }
}
