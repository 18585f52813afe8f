package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.spi.rows.Field;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows a session's {@code char(n)} columns through its steps, and has {@link PaddingSurvey} rewrite its queries. */
final class PaddedTexts {
    private final SessionSql sql;
    private final TextOrigins origins = new TextOrigins(true);
    private final Map<String, @Nullable String> connections = new HashMap<>();
    private final Set<List<String>> paddedColumns = new HashSet<>();

    PaddedTexts(SessionSql sql) {
        this.sql = sql;
        sql.session.sources().forEach(source -> connections.put(source.name(), source.connection()));
    }

    void source(String name, List<Field> fields) {
        origins.source(name, fields, type -> Padding.origin(connections.get(name), type));
        fields.stream()
                .filter(field -> field.type().isPadded() && !sql.session.blanksCount())
                .forEach(field -> paddedColumns.add(List.of(Syntax.fold(name), Syntax.fold(field.name()))));
    }

    void step(String name, List<String> columns, JsonObject query) {
        if (!paddedColumns.isEmpty()) {
            origins.define(name, columns, origins.ofColumns(query, columns.size()));
        }
    }

    /** Whether an expression of a source's columns names one that is padded. */
    boolean isIn(JsonObject expression, String source) {
        return Syntax.all(expression).stream()
                .flatMap(part -> Syntax.names(part, "column_names").stream())
                .anyMatch(column -> paddedColumns.contains(List.of(Syntax.fold(source), column)));
    }

    JsonObject rewrite(JsonObject written) {
        return paddedColumns.isEmpty() ? written : new PaddingSurvey(sql.grammar, origins, written).rewritten();
    }
}
