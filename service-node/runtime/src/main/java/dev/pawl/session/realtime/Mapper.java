package dev.pawl.session.realtime;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.mapping.Mapping;
import dev.pawl.session.source.Sources;
import dev.pawl.session.state.Store.Output;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.rows.BadRows;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.stream.LogStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The session's mapping, a micro-batch at a time, and what can be told from its SQL about which source feeds which
 * target. Sources are numbered among the real-time ones, and targets by their position in the session.
 */
final class Mapper implements Closeable {
    private static final Pattern COPY = Pattern.compile("(?i)\\s*(?:select\\s+\\*\\s+)?from\\s+\"?(\\w+)\"?\\s*;?\\s*");

    private final SessionContext context;
    private final Session session;
    private final List<Source> sources;
    private final Map<String, Long> lookupRows = new HashMap<>();
    /** By target, for the columns that it last got. */
    private final Map<Integer, Styled> styles = new HashMap<>();

    private @Nullable Mapping mapping;
    /** What DuckDB has for each source, so that an empty one is not given again and again. */
    private final @Nullable Batch[] supplied;

    private record Styled(List<Field> fields, ColumnStyles styles, boolean inOrder) {}

    Mapper(SessionContext context, Session session, List<Source> sources) {
        this.context = context;
        this.session = session;
        this.sources = sources;
        this.supplied = new Batch[sources.size()];
    }

    /** Reads the session's other sources, which are its lookups, unless that has been done. */
    void open() throws IOException {
        boolean copies = session.rejects().isEmpty()
                && IntStream.range(0, session.targets().size()).allMatch(target -> copied(target) >= 0);
        if (copies || mapping != null) {
            return;
        }
        Mapping opened = new Mapping(context, session);
        mapping = opened;
        try {
            Expected expected = new Expected(List.of(), opened.needs().mentionedColumns());
            for (Source source : session.sources()) {
                if (!sources.contains(source)) {
                    try (RowStream rows = Sources.open(context, source, expected, RejectSink.NONE)) {
                        lookupRows.put(source.name(), 0L);
                        opened.supply(source.name(), rows.map(rows.fields(), batch -> {
                            lookupRows.merge(source.name(), (long) batch.size(), Long::sum);
                            return batch;
                        }));
                    }
                }
            }
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    static boolean mentions(String sql, String name) {
        return Pattern.compile("(?iU)(?<!\\w)" + Pattern.quote(name) + "(?!\\w)")
                .matcher(sql)
                .find();
    }

    /**
     * @param rejects takes the rows of the {@code rejects} queries, by their source; "" if they are of no one source
     * @throws BadRows if the SQL fails on these rows, though not on none
     */
    List<Output> map(MicroBatch rows, List<Integer> targets, Function<String, RejectSink> rejects) throws IOException {
        try {
            return run(rows, targets, rejects);
        } catch (SessionException e) {
            run(rows.slice(0, 0), targets, source -> RejectSink.NONE);
            throw new BadRows(e.getMessage());
        }
    }

    String sourceName(int source) {
        return sources.get(source).name();
    }

    /** 0 for a source that is no lookup. */
    long lookupRows(String source) {
        return lookupRows.getOrDefault(source, 0L);
    }

    /** Whether the source goes on from a position in the state. */
    boolean replays() {
        return readsChanges() || log().isPresent();
    }

    /** The stream of a topic that is read by position. */
    Optional<LogStream> log() {
        return session.sources(Source.Queue.class).stream()
                .map(queue -> context.stream(context.connection(queue.connection())))
                .filter(LogStream.class::isInstance)
                .map(LogStream.class::cast)
                .findFirst();
    }

    boolean readsChanges() {
        return !session.sources(Source.Changes.class).isEmpty();
    }

    /** The same from run to run. A table that is only added to, or a file, may have the date in its name. */
    String lastingName(int target) {
        return session.targets().get(target).accept(new Target.Visitor<>() {
            @Override
            public String table(Target.Table table) {
                return "table "
                        + (table.mode() == Target.Mode.INSERT
                                ? table.name().text()
                                : table.name().render(context.values()));
            }

            @Override
            public String statements(Target.Statements statements) {
                return "statements";
            }

            @Override
            public String file(Target.File file) {
                return "file " + file.name().text();
            }

            @Override
            public String queue(Target.Queue queue) {
                return "destination " + queue.destination().name();
            }
        });
    }

    /** Errs on the side of yes. */
    boolean mayRead(int target, int source) {
        Sql sql = session.targets().get(target).sql();
        return sql == null
                || mayRead(
                        sql.text(), sources.get(source).name(), session.steps().size());
    }

    /** Whether the target is a table that holds exactly the source's rows. */
    boolean mirrors(int target, int source) {
        return copied(target) == source && isDataDriven(target);
    }

    boolean truncates(int target) {
        return session.targets().get(target).truncate();
    }

    boolean isDataDriven(int target) {
        return table(target)
                .filter(table -> table.mode() == Target.Mode.DATA_DRIVEN)
                .isPresent();
    }

    /** Whether a column of the source matters to some target. Errs on the side of yes. */
    boolean mayUse(int source, String column) {
        return mapping == null
                || mapping.needs().mayUse(session.sources().get(source).name(), column)
                || IntStream.range(0, session.targets().size()).anyMatch(target -> copied(target) == source);
    }

    @Override
    public void close() throws IOException {
        if (mapping != null) {
            mapping.close();
            mapping = null;
        }
    }

    private List<Output> run(MicroBatch rows, List<Integer> targets, Function<String, RejectSink> rejects)
            throws IOException {
        if (mapping != null) {
            supply(mapping, rows);
            mapping.runSteps();
            for (Session.Query query : session.rejects()) {
                mapping.reject(query, rejects.apply(mapping.rejectedFrom(query).orElse("")));
            }
        }
        List<Output> outputs = new ArrayList<>();
        for (int target : targets) {
            if (mapping == null || (copied(target) >= 0 && session.rejects().isEmpty())) {
                Batch batch = rows.batches().get(copied(target));
                outputs.add(new Output(
                        target, batch.fields(), List.of(batch), true, ColumnStyles.all(TextStyle.in(context.zone()))));
            } else {
                outputs.add(query(mapping, target));
            }
        }
        return outputs;
    }

    private void supply(Mapping mapping, MicroBatch rows) throws IOException {
        for (int source = 0; source < sources.size(); source++) {
            Batch batch = rows.batches().get(source);
            Batch had = supplied[source];
            if (had == null || had.size() + batch.size() > 0 || !had.fields().equals(batch.fields())) {
                supplied[source] = null;
                mapping.supply(sources.get(source).name(), RowStream.of(batch.fields(), List.of(batch)));
                supplied[source] = batch;
            }
        }
    }

    private Output query(Mapping mapping, int target) throws IOException {
        Target definition = session.targets().get(target);
        List<Batch> batches = new ArrayList<>();
        List<Field> fields;
        try (RowStream rows = mapping.rows(definition, Integer.toString(target + 1))) {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                batches.add(batch);
            }
            fields = rows.fields();
        }
        Styled styled = styles.get(target);
        if (styled == null || !styled.fields().equals(fields)) {
            styled = new Styled(
                    fields,
                    new SourceStyles(context, session, mapping.origins(definition)),
                    mapping.keepsOrder(
                            definition, sources.stream().map(Source::name).toList()));
            styles.put(target, styled);
        }
        return new Output(target, fields, batches, styled.inOrder(), styled.styles());
    }

    /** The source that a target gets unchanged, or -1. */
    private int copied(int target) {
        Sql sql = session.targets().get(target).sql();
        if (sql == null) {
            return 0;
        }
        Matcher copy = COPY.matcher(sql.text());
        return copy.matches() ? indexOf(copy.group(1)) : -1;
    }

    private boolean mayRead(String sql, String source, int earlierSteps) {
        return mentions(sql, source)
                || IntStream.range(0, earlierSteps)
                        .anyMatch(step -> mentions(
                                        sql, session.steps().get(step).name())
                                && mayRead(session.steps().get(step).sql().text(), source, step));
    }

    private int indexOf(String name) {
        return IntStream.range(0, sources.size())
                .filter(source -> sources.get(source).name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(-1);
    }

    private Optional<Target.Table> table(int target) {
        return session.targets().get(target) instanceof Target.Table table ? Optional.of(table) : Optional.empty();
    }
}
