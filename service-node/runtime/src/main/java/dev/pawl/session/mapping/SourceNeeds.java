package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.session.database.RowFilter;
import dev.pawl.session.mapping.RowDemands.Demand;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.DataType.Kind;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which columns and rows of a source a session's SQL can depend on. */
public final class SourceNeeds {
    private static final Pattern EXACT_CAST =
            Pattern.compile("(big|small|huge)?int(eger|[48])?|dec(imal)?|numeric|double");
    /** Below it, a double holds every whole number. */
    private static final BigDecimal WHOLE_DOUBLES = BigDecimal.valueOf(1L << 53);
    /** More than any time zone or rounding can move a time. */
    private static final int SPARE_DAYS = 2;

    private final DuckDb engine;
    private final SessionSql sql;
    private final Relations relations;
    private final PaddedTexts padding;
    private final Set<String> mentioned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, List<String>> columns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> supplied = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Boolean> whollyUsed = new ConcurrentHashMap<>();
    private @Nullable List<Demand> demands;

    /**
     * A column, under what the SQL may have put around it that changes none of its values.
     *
     * @param characters it is cut to so many, or else 0
     * @param floating it is made a double
     */
    private record Subject(TableColumn column, int characters, boolean floating) {}

    SourceNeeds(DuckDb engine, SessionSql sql, Relations relations, PaddedTexts padding) {
        this.padding = padding;
        this.engine = engine;
        this.sql = sql;
        this.relations = relations;
        sql.all().forEach(query -> mentioned.addAll(query.columns));
    }

    /** The column names in the session's SQL. */
    public List<String> mentionedColumns() {
        return List.copyOf(mentioned);
    }

    /** Whether some query names the column, or uses all columns of the source. */
    public boolean mayUse(String source, String column) {
        return mentioned.contains(column)
                || whollyUsed.computeIfAbsent(
                        source, unused -> sql.all().stream().anyMatch(query -> query.usesAllColumnsOf(source)));
    }

    /** Notes all the columns that a source has. Do so for each source before asking for filters. */
    public void describe(String source, List<String> names) {
        columns.merge(source, names, (known, part) -> known.containsAll(part) ? known : part);
    }

    /** From now on its rows may be asked for their keys. */
    void supplied(String source, List<String> names) {
        describe(source, names);
        supplied.add(source);
    }

    boolean isSupplied(String source) {
        return supplied.contains(source);
    }

    Map<String, List<String>> described() {
        return columns;
    }

    /** Whether there may be a filter for a source, by those that are supplied by now. */
    public boolean mayFilter(String source) {
        return demands(source).findAny().isPresent();
    }

    /** @param comparable those of its columns whose values its database compares as they are read */
    public List<RowFilter> filters(String source, List<TableColumn> comparable, int mostKeys) throws IOException {
        List<RowFilter> filters = new ArrayList<>();
        for (Demand demand : demands(source).toList()) {
            Optional<Subject> subject = subject(demand.subject().expression(), comparable);
            int room = mostKeys
                    - filters.stream()
                            .mapToInt(filter -> filter.values().size())
                            .sum();
            try {
                filters.addAll(subject.isEmpty() || room <= 0 ? List.of() : filters(subject.get(), demand, room));
            } catch (SessionException e) {
                // The mapping may never compute a key from the row that has none.
                if (e.ending() != SessionException.Ending.FAILED) {
                    throw e;
                }
            }
        }
        return filters;
    }

    private Stream<Demand> demands(String source) {
        demands = demands == null ? RowDemands.of(sql, columns) : demands;
        return demands.stream()
                .filter(demand -> demand.subject().source().orElseThrow().equalsIgnoreCase(source)
                        && demand.keys().get(0).source().map(supplied::contains).orElse(true));
    }

    private static Optional<Subject> subject(JsonObject expression, List<TableColumn> comparable) {
        List<JsonObject> arguments = Syntax.arguments(expression);
        if (Syntax.isClass(expression, "CAST")) {
            JsonObject type = Syntax.child(expression, "type_expr");
            String name = Syntax.name(type, "type_name");
            // A try_cast makes NULL of what does not fit.
            return subject(Syntax.child(expression, "child"), comparable)
                    .filter(inner -> !Syntax.flag(expression, "try_cast")
                            && (isText(inner.column())
                                    ? name.matches("varchar|text")
                                    : isWhole(inner.column())
                                            && !inner.floating()
                                            && EXACT_CAST.matcher(name).matches()))
                    .map(inner -> new Subject(inner.column(), inner.characters(), name.equals("double")));
        }
        if (Syntax.function(expression).equals("left")
                && arguments.size() == 2
                && OperatorChain.numeral(arguments.get(1)).matches("[1-9]\\d{0,8}")) {
            int characters = Integer.parseInt(OperatorChain.numeral(arguments.get(1)));
            return subject(arguments.get(0), comparable)
                    .filter(inner -> isText(inner.column()) && inner.characters() == 0)
                    .map(inner -> new Subject(inner.column(), characters, false));
        }
        List<String> names = Syntax.names(expression, "column_names");
        return comparable.stream()
                .filter(column -> names.equals(List.of(Syntax.fold(column.name()))))
                .findFirst()
                .map(column -> new Subject(column, 0, false));
    }

    private List<RowFilter> filters(Subject subject, Demand demand, int room) throws IOException {
        Set<Kind> kinds = EnumSet.noneOf(Kind.class);
        engine.describe("a lookup", keysQuery(demand, "$1"))
                .forEach(field -> kinds.add(field.type().kind()));
        boolean equal = demand.kind() == RowDemands.Kind.EQUAL || demand.kind() == RowDemands.Kind.EQUAL_OR_NULL;
        boolean exact = EnumSet.of(Kind.INTEGER, Kind.DECIMAL).containsAll(kinds);
        TableColumn column = subject.column();
        Kind own = column.typeOr(DataType.TEXT).kind();
        boolean padded = demand.keys().stream()
                .anyMatch(key -> key.source()
                        .filter(source -> padding.isIn(key.expression(), source))
                        .isPresent());
        if (own == Kind.TEXT && equal && !padded && kinds.equals(Set.of(Kind.TEXT))) {
            int length = column.typeOr(DataType.TEXT).precision();
            boolean cut = subject.characters() > 0 && (length == 0 || length > subject.characters());
            // A UUID or an enum is read as text too, but is not compared as one.
            return keys(demand, "if(typeof($1) = 'VARCHAR', CAST($1 AS VARCHAR), chr(0))", room)
                    .filter(keys -> keys.stream()
                            .noneMatch(key -> key.contains(Query.GAP) || (cut && key.length() >= subject.characters())))
                    .map(keys -> List.of(filter(
                            column, RowFilter.IN, keys.stream().map(Value::of).toList(), demand)))
                    .orElse(List.of());
        }
        if ((own == Kind.DECIMAL && exact) || (isWhole(column) && !kinds.contains(Kind.REAL))) {
            boolean floating = subject.floating() || kinds.contains(Kind.DOUBLE);
            return keys(demand, isWhole(column) ? "CAST($1 AS DECIMAL(38,0))" : "$1", room)
                    .map(keys -> keys.stream().map(BigDecimal::new).sorted().toList())
                    .filter(keys ->
                            !floating || keys.stream().allMatch(key -> key.abs().compareTo(WHOLE_DOUBLES) < 0))
                    .map(keys -> equal
                            ? List.of(filter(
                                    column,
                                    RowFilter.IN,
                                    keys.stream().map(Value::of).toList(),
                                    demand))
                            : range(column, demand, keys, (key, step) -> Value.of(key.add(BigDecimal.valueOf(step)))))
                    .orElse(List.of());
        }
        if (EnumSet.of(Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ).contains(own)) {
            return keys(demand, "CAST($1 AS DATE)", room)
                    .filter(keys -> keys.stream().allMatch(key -> key.matches("[12]\\d{3}-\\d\\d-\\d\\d")))
                    .map(keys -> range(
                            column,
                            demand,
                            keys.stream().map(LocalDate::parse).sorted().toList(),
                            (day, step) -> Value.of(day.plusDays((long) step * SPARE_DAYS))))
                    .orElse(List.of());
        }
        return List.of();
    }

    /** @param widened a key, moved down (-1) or up (1) by more than its rounding */
    private static <T> List<RowFilter> range(
            TableColumn column, Demand demand, List<T> sorted, BiFunction<T, Integer, Value> widened) {
        if (sorted.isEmpty()) {
            return List.of(filter(column, RowFilter.IN, List.of(), demand));
        }
        RowFilter from = filter(column, ">=", List.of(widened.apply(sorted.get(0), -1)), demand);
        RowFilter to = filter(column, "<=", List.of(widened.apply(sorted.get(sorted.size() - 1), 1)), demand);
        return switch (demand.kind()) {
            case AT_LEAST -> List.of(from);
            case AT_MOST -> List.of(to);
            case EQUAL, EQUAL_OR_NULL -> List.of(from, to);
        };
    }

    private static RowFilter filter(TableColumn column, String operator, List<Value> values, Demand demand) {
        return new RowFilter(column.name(), operator, values, demand.kind() == RowDemands.Kind.EQUAL_OR_NULL);
    }

    /** As texts, without NULL. Empty if there are too many. */
    private Optional<Set<String>> keys(Demand demand, String form, int room) throws IOException {
        Set<String> keys = new LinkedHashSet<>();
        try (RowStream rows = engine.query(
                "a lookup", "SELECT DISTINCT * FROM (" + keysQuery(demand, form) + ") LIMIT " + (room + 2), "")) {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                batch.texts()
                        .forEach(row -> row.stream().filter(Objects::nonNull).forEach(keys::add));
            }
        }
        return keys.size() > room ? Optional.empty() : Optional.of(keys);
    }

    private String keysQuery(Demand demand, String form) throws IOException {
        JsonObject select = sql.grammar.query("SELECT 1"
                + demand.keys()
                        .get(0)
                        .source()
                        .map(source -> " FROM " + SqlEngine.quote(source))
                        .orElse(""));
        select.add(
                "select_list",
                Syntax.array(demand.keys().stream()
                        .map(key -> sql.grammar.expression(form, key.expression()))
                        .toList()));
        return relations.compile(sql.session.sources().get(0).place(), select);
    }

    private static boolean isText(TableColumn column) {
        return column.typeOr(DataType.TEXT).kind() == Kind.TEXT;
    }

    private static boolean isWhole(TableColumn column) {
        DataType type = column.typeOr(DataType.TEXT);
        return type.kind() == Kind.INTEGER
                || (type.kind() == Kind.DECIMAL && type.precision() > 0 && type.scale() == 0);
    }
}
