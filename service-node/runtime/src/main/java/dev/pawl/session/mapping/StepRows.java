package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.definition.MappingParts;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.v1.Timing;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the rows of the steps that are not stored, which DuckDB computes only as a part of other queries. A query that
 * only computes columns has the rows of what it reads. The other steps are counted, if that is quick. Rows that a
 * {@code rejects} query takes out do not count, as they reach no target.
 */
public final class StepRows {
    /** Sources with no more batches are stored for the sake of counting. */
    private static final int FEW_BATCHES = 8;

    private static final Duration LONGEST_COUNT = Duration.ofMillis(300);
    private static final Pattern MAKES_ROWS =
            Pattern.compile("unnest|unlist|generate_subscripts|regexp_split_to_table");

    private final DuckDb engine;
    private final SessionSql sql;
    private final Rejections rejections;
    private final Stopwatch stopwatch;
    /**
     * Each relation and target's query, as the stopwatch names it, with the one at the start of its chain of equal
     * rows.
     */
    private final Map<List<String>, List<String>> heads = new LinkedHashMap<>();

    private final Set<List<String>> counted = new HashSet<>();
    private final List<String> stored;
    private boolean flows;

    StepRows(
            DuckDb engine,
            SessionSql sql,
            Rejections rejections,
            Predicate<Session.Query> isStored,
            Stopwatch stopwatch) {
        this.engine = engine;
        this.sql = sql;
        this.rejections = rejections;
        this.stopwatch = stopwatch;
        this.stored = sql.session.steps().stream()
                .filter(isStored)
                .map(Session.Query::name)
                .toList();
        Map<String, List<String>> relations = new HashMap<>();
        for (Source source : sql.session.sources()) {
            relations.put(
                    Syntax.fold(source.name()),
                    add(
                            isReduced(source.name())
                                    ? List.of(Stopwatch.STEP, MappingParts.keptName(source.name()))
                                    : List.of(Stopwatch.SOURCE, source.name()),
                            Optional.empty(),
                            true));
        }
        for (Session.Query step : sql.session.steps()) {
            relations.put(
                    Syntax.fold(step.name()),
                    add(
                            List.of(Stopwatch.STEP, step.name()),
                            sameRowsAs(step.sql())
                                    .filter(any -> step.call() == null
                                            && rejections
                                                    .from(Syntax.fold(step.name()))
                                                    .isEmpty())
                                    .map(relations::get),
                            isStored.test(step)));
        }
        sql.session
                .targets(Target.class)
                .forEach((position, target) -> Optional.ofNullable(target.sql())
                        .flatMap(this::sameRowsAs)
                        .ifPresent(relation -> add(
                                List.of(Stopwatch.STEP, MappingParts.queryName(position)),
                                Optional.ofNullable(relations.get(relation)),
                                true)));
    }

    /**
     * Reads a source that would flow through its query to its end, if it is small and steps need counting.
     *
     * @param taken gets what was read, also if that is not all
     */
    boolean readsWhole(RowStream rows, List<Batch> taken) throws IOException {
        while (taken.size() < FEW_BATCHES && !toCount().isEmpty()) {
            Batch batch = rows.next();
            if (batch == null) {
                return true;
            }
            taken.add(batch);
        }
        flows = true;
        return false;
    }

    /** Counts what is quick to count, as it is stored. Call it when the rejects are taken out. */
    void countStored() throws IOException {
        for (Source source : sql.session.sources()) {
            if (isReduced(source.name())) {
                count(source.name(), MappingParts.keptName(source.name()));
            }
        }
        for (String step : stored) {
            count(step, step);
        }
    }

    /** Call it last of all, since it ends the mapping's queries when its time is over. */
    public void count() throws IOException {
        long until = System.nanoTime() + LONGEST_COUNT.toNanos();
        BooleanSupplier isOver = () -> System.nanoTime() - until > 0;
        engine.alsoStopWhen(isOver);
        for (String step : flows ? List.<String>of() : toCount()) {
            if (isOver.getAsBoolean()) {
                return;
            }
            try {
                count(step, step);
            } catch (SessionException e) {
                // It took too long, or it fails on rows that no target asks for.
                continue;
            }
        }
    }

    private void count(String relation, String shown) throws IOException {
        String table = isReduced(relation) ? Relations.kept(Syntax.fold(relation)) : relation;
        stopwatch.setRows(Stopwatch.STEP, shown, engine.count(table));
    }

    private boolean isReduced(String relation) {
        return rejections.isReduced(Syntax.fold(relation));
    }

    /** One step for each chain whose rows nothing else tells. */
    private List<String> toCount() {
        return heads.values().stream()
                .distinct()
                .filter(head -> !counted.contains(head))
                .map(head -> head.get(1))
                .toList();
    }

    /** Call it when every source has been read to its end. */
    public void spread() {
        Map<List<String>, Long> known = new HashMap<>();
        stopwatch.timings().stream()
                .filter(Timing::hasRows)
                .forEach(timing -> Optional.ofNullable(heads.get(List.of(timing.getKind(), timing.getName())))
                        .ifPresent(head -> known.merge(head, timing.getRows(), Math::max)));
        sql.session
                .steps()
                .forEach(step -> Optional.ofNullable(known.get(heads.get(List.of(Stopwatch.STEP, step.name()))))
                        .ifPresent(rows -> stopwatch.setRows(Stopwatch.STEP, step.name(), rows)));
    }

    private List<String> add(List<String> part, Optional<List<String>> input, boolean hasCount) {
        List<String> head = input.orElse(part);
        heads.put(part, head);
        if (hasCount) {
            counted.add(head);
        }
        return head;
    }

    /** The one relation that the query reads, if it gives a row for each of its rows. */
    private Optional<String> sameRowsAs(Sql query) {
        JsonObject select = sql.of(query).tree();
        JsonObject from = Syntax.child(select, "from_table");
        boolean same = Syntax.is(select, "SELECT_NODE")
                && Syntax.is(from, "BASE_TABLE")
                && Syntax.commonTables(select).isEmpty()
                && Stream.of("where_clause", "qualify", "sample")
                        .noneMatch(clause -> select.has(clause) || from.has(clause))
                && Syntax.list(select, "modifiers").stream().allMatch(each -> Syntax.is(each, "ORDER_MODIFIER"))
                && Selects.grouping(sql.grammar, select).isEmpty()
                && Syntax.own(select).stream()
                        .noneMatch(node ->
                                MAKES_ROWS.matcher(Syntax.function(node)).matches());
        return same ? Optional.of(Syntax.name(from, "table_name")) : Optional.empty();
    }
}
