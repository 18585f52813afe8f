package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * PostgreSQL finds no routine with an {@code integer} parameter for a bound {@code bigint}, as it would for a literal.
 */
final class RoutineCalls {
    private static final Pattern CALL =
            Pattern.compile("(?s)call\\b.*|select\\s+(?:\\*\\s*from\\s+)?[\\w.?]+\\s*\\([^()]*\\)\\s*;?");
    private static final Pattern BEFORE_ARGUMENT = Pattern.compile("(?:[(,]|=>)\\s*\\z");
    private static final Pattern AFTER_ARGUMENT = Pattern.compile("\\s*[,)]");

    private RoutineCalls() {}

    /** With each whole argument that is a small integer typed as its literal is. */
    static Query adapt(Query query) {
        if (query.values().isEmpty() || !CALL.matcher(query.code()).matches()) {
            return query;
        }
        List<String> pieces = new ArrayList<>(query.pieces());
        for (int at = 0; at < query.values().size(); at++) {
            if (query.values().get(at).content() instanceof Long number
                    && number == number.intValue()
                    && BEFORE_ARGUMENT.matcher(pieces.get(at)).find()
                    && AFTER_ARGUMENT.matcher(pieces.get(at + 1)).lookingAt()) {
                pieces.set(at + 1, "::integer" + pieces.get(at + 1));
            }
        }
        return new Query(pieces, query.values(), query.zone());
    }
}
