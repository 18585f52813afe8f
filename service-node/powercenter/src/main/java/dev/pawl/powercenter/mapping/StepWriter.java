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
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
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
    private final Map<List<Object>, Scalar> results = new HashMap<>();
    private final Set<String> comments = new LinkedHashSet<>();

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

    /** Notes what the export says, above the next step. */
    void comment(String name, String text) {
        if (!text.isBlank()) {
            comments.add(name + ": " + text);
        }
    }

    /** Adds a step, with the comments so far. */
    String step(String name, String sql) {
        String head = SqlLayout.comments(Stream.concat(
                        Stream.of(
                                node.instance().get("DESCRIPTION"),
                                node.definition().get("DESCRIPTION")),
                        comments.stream())
                .filter(text -> draft.isFirstMention(node, text)));
        comments.clear();
        return draft.step(name, head + sql);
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
        return value.isColumn() ? value : column(wanted, value, "");
    }

    /** A port's value as a column of the port's name, under its expression and description. */
    Scalar keep(Element port, Scalar value) {
        return column(
                port.name(),
                value,
                SqlLayout.comments(Stream.of(
                        port.get("DESCRIPTION"),
                        port.get("EXPRESSION").isBlank()
                                ? ""
                                : port.name() + " = " + port.get("EXPRESSION").strip())));
    }

    private Scalar column(String wanted, Scalar value, String comment) {
        if (WORD.matcher(value.sql()).results().anyMatch(word -> openNames.contains(word.group()))) {
            closeLayer();
        }
        String column = rows.column(wanted);
        open.add(comment + value.sql() + " AS " + column);
        openNames.add(column);
        convert.failures().reuse(value, column);
        return Scalar.of(column, value.type());
    }

    /** Does this once for the same key, as a lookup that an expression calls twice alike. */
    Scalar once(List<Object> key, Supplier<Scalar> work) {
        Scalar known = results.get(key);
        if (known == null) {
            known = work.get();
            results.put(key, known);
        }
        return known;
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
        draft.requireAllRows();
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
        writeLayers(name);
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

    /**
     * Makes a call for each row that meets the condition, and joins the answers to the rows.
     *
     * @param arguments by the names that the call knows them by
     * @param call the keys of a calling step
     * @param answer the columns of its answer, by name
     * @return those as columns of these rows; and under {@code _row}, the number of each row of an answer
     */
    Map<String, Scalar> call(
            String name,
            Map<String, Scalar> arguments,
            String condition,
            Map<String, Object> call,
            Map<String, PortType> answer) {
        List<String> items = new ArrayList<>(List.of(RowSet.ORDER + " AS _caller"));
        arguments.forEach((argument, value) ->
                items.add(Scalar.alias(keep(argument, value).sql(), Scalar.name(argument))));
        Scalar wanted = keep(
                "calls",
                Scalar.compound(
                        convert.failures().whereReached(condition)
                                + (convert.failures().count() == 0
                                        ? ""
                                        : " AND " + convert.failures().sql() + " IS NULL"),
                        PortType.TRUTH));
        writeLayers(name + "_input");
        YamlTree.prepend(
                call,
                Map.of(
                        "each",
                        select(items) + "\n" + fromReached() + (errors.isEmpty() ? " WHERE " : " AND ") + wanted
                                + "\nORDER BY " + RowSet.ORDER));
        Map<String, Scalar> columns = new LinkedHashMap<>();
        answer.forEach((column, type) -> columns.put(column, Scalar.of(Scalar.name(column), type)));
        return join(draft.step(name, call), "_caller", columns);
    }

    /**
     * Gives each row the columns of those of another step that have its number, or NULLs.
     *
     * @return those columns by the same keys; and under {@code _row}, the number of the other step's row
     */
    Map<String, Scalar> join(String other, String number, Map<String, Scalar> columns) {
        String own = rows.column("_of");
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        List<String> taken = new ArrayList<>(List.of(Scalar.alias(number, own)));
        columns.forEach((port, column) -> {
            values.put(port, Scalar.of(rows.column(port), column.type()));
            taken.add(Scalar.alias(column.sql(), String.valueOf(values.get(port))));
        });
        values.put(
                RowSet.ORDER, Scalar.of(number.equals(RowSet.ORDER) ? own : rows.column("_answer"), PortType.BIGINT));
        if (!number.equals(RowSet.ORDER)) {
            taken.add("row_number() OVER () AS " + values.get(RowSet.ORDER));
        }
        layer(from -> "SELECT *\nFROM " + from + " LEFT JOIN " + nested(select(taken) + "\nFROM " + other) + " ON "
                + own + " = " + RowSet.ORDER);
        return values;
    }

    /** Writes the columns so far as a step. Failures wait for the end of the transformation. */
    private void writeLayers(String name) {
        closeLayer();
        UnaryOperator<String> last =
                layers.isEmpty() ? from -> "SELECT * FROM " + from : layers.remove(layers.size() - 1);
        rows.advance(step(name, query(last)));
        layers.clear();
    }

    /** For rows that have failed elsewhere, and are rejected there. */
    void leaveOut(Scalar unlessNull) {
        errors.add(unlessNull.sql());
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

    /** Ends at a target: its rows become a step, and this gives the query for the target. */
    String target(List<String> items, String clauses) {
        return "SELECT * EXCLUDE (" + RowSet.ORDER + ") FROM "
                + step(
                        node.name(),
                        select(
                                Stream.concat(items.stream(), Stream.of(RowSet.ORDER))
                                        .toList(),
                                "",
                                clauses))
                + " ORDER BY " + RowSet.ORDER;
    }

    /** For new rows that keep these rows' marks and transactions. */
    Selection selection() {
        return new Selection(rows.operation(), rows.transaction());
    }

    /** Ends an active transformation: the selection becomes a step of new rows. */
    Map<String, RowSet.Cell> emit(String name, Selection selection, String condition, String clauses, String order) {
        selection.rows().advance(step(name, select(selection.items(order), condition, clauses)));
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
