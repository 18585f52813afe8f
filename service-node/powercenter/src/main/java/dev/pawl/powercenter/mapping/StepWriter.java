package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Writes one transformation's SQL over its input rows. Computed columns go in layers, a new one whenever a column needs
 * another of the same layer, so that no expression is ever written out twice.
 */
final class StepWriter {
    private static final int LINE = 100;
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|\\w+");

    private final SessionDraft draft;
    private final MappingInstance node;
    private final RowSet rows;
    private final Set<String> errors;
    private final Conversions convert;
    private final Map<String, Scalar> ports = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> shown = new LinkedHashSet<>();
    /** Each makes a query of the relation before it. */
    private final List<UnaryOperator<String>> layers = new ArrayList<>();

    private final List<String> open = new ArrayList<>();
    private final Set<String> openNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final List<Runnable> afterwards = new ArrayList<>();

    StepWriter(SessionDraft draft, MappingInstance node, RowSet rows, Set<String> errors) {
        this.draft = draft;
        this.node = node;
        this.rows = rows;
        this.errors = new LinkedHashSet<>(errors);
        this.convert = draft.conversions();
    }

    static String select(List<String> items) {
        StringBuilder sql = new StringBuilder("SELECT");
        boolean lastWasBare = true;
        for (int i = 0; i < items.size(); i++) {
            String item = items.get(i);
            boolean bare = !item.contains(" ");
            boolean fits = sql.length() - sql.lastIndexOf("\n") + item.length() < LINE;
            sql.append(i == 0 ? "" : ",")
                    .append(bare && lastWasBare && fits ? " " : "\n  ")
                    .append(item.replace("\n", "\n  "));
            lastWasBare = bare;
        }
        return sql.toString();
    }

    /** A query in brackets, indented. */
    static String nested(String query) {
        return "(\n" + query.indent(2) + ")";
    }

    SessionDraft draft() {
        return draft;
    }

    MappingInstance node() {
        return node;
    }

    RowSet rows() {
        return rows;
    }

    Conversions convert() {
        return convert;
    }

    /** A step for another transformation, over the rows that reach this one. */
    StepWriter beside(MappingInstance other) {
        return new StepWriter(draft, other, rows, errors);
    }

    /** For rows that come from a source: the query that the layers build on. */
    void startFrom(String query) {
        layers.add(0, unused -> query);
    }

    /** Adds a column to those that show a rejected row. */
    void show(Scalar column) {
        shown.add(column.sql());
    }

    /** Gives a port its value, as a column. A row that is rejected here is shown by such columns. */
    void input(Element port, Scalar value) {
        Scalar column = keep(port.name(), value);
        ports.put(port.name(), column);
        shown.add(column.sql());
    }

    /** The value of an input port. */
    Scalar port(String name) {
        Scalar value = ports.get(name);
        if (value == null) {
            throw new Unconvertible("it has no input port " + name);
        }
        return value;
    }

    /** The value as a column, which is new unless the value is one. */
    Scalar keep(String wanted, Scalar value) {
        if (value.isColumn()) {
            return value;
        }
        if (WORD.matcher(value.sql()).results().anyMatch(word -> openNames.contains(word.group()))) {
            closeLayer();
        }
        String column = rows.column(wanted);
        open.add(value.sql() + " AS " + column);
        openNames.add(column);
        convert.failures().reuse(value, column);
        return Scalar.of(column, value.type());
    }

    /** Adds a layer that is more than computed columns, such as a join. */
    void layer(UnaryOperator<String> query) {
        closeLayer();
        layers.add(query);
    }

    private void closeLayer() {
        if (!open.isEmpty()) {
            String select = select(Stream.concat(Stream.of("*"), open.stream()).toList());
            layers.add(from -> select + "\nFROM " + from);
            open.clear();
            openNames.clear();
        }
    }

    /** The rows that reach the transformation, in their order. */
    String window() {
        return window(List.of());
    }

    /** The same, in groups by these columns. */
    String window(List<String> groups) {
        List<String> all = Stream.concat(errors.isEmpty() ? Stream.empty() : Stream.of(reached()), groups.stream())
                .toList();
        return "OVER (" + (all.isEmpty() ? "" : "PARTITION BY " + String.join(", ", all) + " ") + "ORDER BY "
                + RowSet.ORDER + ")";
    }

    /** The condition that a row has not failed. */
    String reached() {
        return errors.isEmpty() ? "TRUE" : String.join(" IS NULL AND ", errors) + " IS NULL";
    }

    /** FROM and WHERE for the rows that have not failed, in the latest step. */
    String fromReached() {
        return "FROM " + rows.relation() + (errors.isEmpty() ? "" : " WHERE " + reached());
    }

    /** Runs once the columns are in a step, for what reads them from outside. */
    void afterwards(Runnable action) {
        afterwards.add(action);
    }

    boolean isEmpty() {
        return layers.isEmpty() && open.isEmpty() && convert.failures().count() == 0;
    }

    /** Ends a passive transformation: its columns become a step of the same rows. */
    Map<String, RowSet.Cell> finish(Map<String, Scalar> outputs) {
        flush(node.name());
        return cells(outputs);
    }

    Map<String, RowSet.Cell> cells(Map<String, Scalar> outputs) {
        Map<String, RowSet.Cell> cells = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        outputs.forEach((port, value) -> cells.put(port, new RowSet.Cell(rows, errors, value)));
        return cells;
    }

    /** Writes what there is as a step, and sends the rows that failed in it to the rejects or to a check. */
    void flush(String name) {
        RowFailures failures = convert.failures();
        String error = failures.count() == 0
                ? ""
                : keep(UniqueNames.plain(node.name()) + "_error", Scalar.of(failures.sql(), PortType.TEXT))
                        .sql();
        closeLayer();
        UnaryOperator<String> last =
                layers.isEmpty() ? from -> "SELECT * FROM " + from : layers.remove(layers.size() - 1);
        rows.advance(draft.step(name, query(last)));
        layers.clear();
        if (!error.isEmpty()) {
            String from = "\nFROM " + rows.relation() + "\nWHERE " + (errors.isEmpty() ? "" : reached() + " AND ");
            if (failures.has(true)) {
                draft.check(
                        rows.relation(),
                        "SELECT count(*) = 0, arg_min(" + error + ", " + RowSet.ORDER + ")" + from + "starts_with("
                                + error + ", '" + RowFailures.ABORT + "')");
            }
            if (failures.has(false)) {
                draft.reject(
                        rows.relation(),
                        select(Stream.concat(Stream.of(error + " AS reason"), shown.stream())
                                        .toList()) + from + error + " IS NOT NULL\nORDER BY " + RowSet.ORDER);
            }
            errors.add(error);
            failures.clear();
        }
        afterwards.forEach(Runnable::run);
        afterwards.clear();
    }

    /** Makes a step of the input's columns, if something outside must read them. */
    void settle() {
        if (convert.failures().count() > 0 || !afterwards.isEmpty()) {
            flush(node.name() + "_input");
        }
    }

    /**
     * A query of the rows that have not failed.
     *
     * @param condition a further one, or empty
     * @param clauses what follows WHERE
     */
    String select(List<String> items, String condition, String clauses) {
        settle();
        closeLayer();
        String where =
                errors.isEmpty() ? condition : reached() + (condition.isEmpty() ? "" : " AND (" + condition + ")");
        return query(from -> select(items) + "\nFROM " + from + (where.isEmpty() ? "" : "\nWHERE " + where)
                + (clauses.isEmpty() ? "" : "\n" + clauses));
    }

    /** Ends an active transformation: the selection becomes a step of new rows. */
    Map<String, RowSet.Cell> emit(String name, Selection selection, String condition, String clauses, String order) {
        selection.rows().advance(draft.step(name, select(selection.items(order), condition, clauses)));
        return selection.cells();
    }

    private String query(UnaryOperator<String> last) {
        StringJoiner with = new StringJoiner(", ", "WITH ", "\n").setEmptyValue("");
        String from = rows.relation();
        for (int i = 0; i < layers.size(); i++) {
            with.add("_" + (i + 1) + " AS " + nested(layers.get(i).apply(from)));
            from = "_" + (i + 1);
        }
        return with + last.apply(from);
    }
}
