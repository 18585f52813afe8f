package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.Options;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.DeclaredColumn;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a step calls for each row of its query. The step has each of those rows with each row of the answer, or with
 * NULLs if there is none.
 *
 * @param columns of the answer
 * @param keepsErrors a call that fails leaves its cause in the column {@link #ERROR}, and does not fail the session
 */
public record RowCall(Callee callee, List<DeclaredColumn> columns, boolean keepsErrors) {
    public static final String ERROR = "call_error";

    /**
     * In a statement: {@code :name} for a column of the row, with the name as group 3; {@code PASTE(:name)} as group 4.
     */
    public static final Pattern COLUMN =
            Pattern.compile(Sql.PART.pattern() + "|(?<![:\\w]):([\\p{L}_]\\w*)|\\bPASTE\\(:([\\p{L}_]\\w*)\\)");

    /** Who is called. */
    public sealed interface Callee {}

    /**
     * @param changes it may change the database, so each row is sent and committed */
    public record Statement(String connection, Sql sql, boolean changes, boolean cached) implements Callee {}

    /** To the row's {@code url}, with its {@code body} and {@code headers}. */
    public record Request(String method) implements Callee {}

    /** Takes {@code count} numbers from a file that starts at {@code start}. */
    public record Counter(Template file) implements Callee {}

    public Optional<Statement> statement() {
        return Optional.of(callee).filter(Statement.class::isInstance).map(Statement.class::cast);
    }

    /** Whether a second call would be noticed outside. */
    public boolean hasEffects() {
        return callee instanceof Statement statement
                ? statement.changes()
                : callee instanceof Request request && !request.method().equals("GET");
    }

    /** With the one for errors.
     * @param cached rows that ask the same share an answer
     */
    public List<DeclaredColumn> allColumns() {
        return Stream.concat(columns.stream(), keepsErrors ? Stream.of(column(ERROR, "text")) : Stream.empty())
                .toList();
    }

    static RowCall read(Fields fields) {
        Yaml kind = fields.oneOf("ask", "run", "http", "counter");
        boolean keeps = fields.find("on-error")
                .map(each -> each.oneOf(List.of("fail", "keep")).equals("keep"))
                .orElse(false);
        return switch (kind.key()) {
            case "http" ->
                new RowCall(
                        new Request(kind.oneOf(List.of("GET", "POST", "PUT", "PATCH", "DELETE"))),
                        List.of(column("status", "integer"), column("response", "text")),
                        keeps);
            case "counter" -> new RowCall(new Counter(kind.template()), List.of(column("first", "bigint")), keeps);
            default ->
                new RowCall(
                        new Statement(
                                fields.require("connection").text(),
                                kind.sql(),
                                kind.key().equals("run"),
                                kind.key().equals("ask") && fields.flag("cache", false)),
                        fields.entries("columns", each -> column(each.key(), each.text())),
                        keeps);
        };
    }

    private static DeclaredColumn column(String name, String type) {
        return new DeclaredColumn(name, type, Options.NONE);
    }
}
