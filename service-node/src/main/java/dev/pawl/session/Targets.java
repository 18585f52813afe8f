package dev.pawl.session;

import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.session.context.Context;
import dev.pawl.session.database.Database;
import dev.pawl.session.rows.ColumnStyles;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.target.FileTarget;
import dev.pawl.session.target.Fitting;
import dev.pawl.session.target.TableTarget;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A session's targets, by position, with one connection to each of their databases. */
final class Targets implements AutoCloseable {
    private final Context context;
    private final Session session;
    private final List<String> names = new ArrayList<>();
    private final Map<String, Database> databases = new HashMap<>();
    private final Map<Integer, Optional<TableTarget>> described = new HashMap<>();

    Targets(Context context, Session session) {
        this.context = context;
        this.session = session;
        for (Target target : session.targets()) {
            String name = switch (target.kind()) {
                case TABLE ->
                    target.takesRows() ? ((Target.Table) target).table().render(context.values()) : "SQL";
                case FILE -> context.show(context.path(((Target.File) target).path()));
                case QUEUE ->
                    throw new SessionException(target.place() + ": a queue target needs a queue or change source");
            };
            if (target.kind() == Target.Kind.FILE && names.contains(name)) {
                throw new SessionException(
                        target.place() + ": two targets write " + name + "; join them with UNION ALL");
            }
            names.add(name);
        }
    }

    List<String> names() {
        return names;
    }

    IntStream positions() {
        return IntStream.range(0, names.size());
    }

    Target get(int position) {
        return session.targets().get(position);
    }

    boolean isTable(int position) {
        return get(position).kind() == Target.Kind.TABLE;
    }

    Target.Table table(int position) {
        return (Target.Table) get(position);
    }

    FileTarget file(int position) {
        return new FileTarget(context, (Target.File) get(position), position);
    }

    Database database(int position) {
        return databases.computeIfAbsent(table(position).connection(), name -> new Database(context, name));
    }

    /** Whether the load itself may make the table, so that its absence is no error before that. */
    boolean mayAppear(int position) {
        return table(position).create()
                || positions()
                        .filter(this::isTable)
                        .mapToObj(this::table)
                        .anyMatch(other ->
                                other.connection().equals(table(position).connection())
                                        && !other.preSql().isEmpty());
    }

    /** The table as it was when first asked for; empty if it is not there and {@linkplain #mayAppear may appear}. */
    Optional<TableTarget> describe(int position) throws IOException {
        if (!described.containsKey(position)) {
            Database database = database(position);
            try {
                described.put(
                        position,
                        Optional.of(database.transact(
                                names.get(position), connection -> TableTarget.describe(database, table(position)))));
            } catch (SessionException e) {
                if (!mayAppear(position) || e.status() != Status.FAILED) {
                    throw e;
                }
                described.put(position, Optional.empty());
            }
        }
        return described.getOrDefault(position, Optional.empty());
    }

    /** Whether an earlier target is the same table. */
    boolean isRepeated(int position) {
        String url = database(position).definition().url();
        return IntStream.range(0, position)
                .anyMatch(earlier -> isTable(earlier)
                        && names.get(earlier).equals(names.get(position))
                        && Objects.equals(database(earlier).definition().url(), url));
    }

    /** The table as it is, or else as these rows would make it. */
    TableTarget describe(int position, List<Field> rows) throws IOException {
        return describe(position).orElseGet(() -> TableTarget.assume(table(position), names.get(position), rows));
    }

    /** The key that a target's sequence would go on from, if it were loaded now. */
    long highestKey(int position) throws IOException {
        if (!isNumbered(position)
                || table(position).truncate()
                || describe(position).isEmpty()) {
            return 0;
        }
        TableTarget table = describe(position).orElseThrow();
        return database(position).transact(names.get(position), connection -> table.highestKey(database(position)));
    }

    boolean isNumbered(int position) {
        return isTable(position) && table(position).sequence() != null;
    }

    /** The columns that the tables which get a plain copy agree on. */
    List<Field> copiedTo() throws IOException {
        List<Field> agreed = null;
        for (int position = 0; position < names.size(); position++) {
            if (isTable(position) && get(position).takesRows() && get(position).sql() == null) {
                List<Field> fields =
                        describe(position).map(TableTarget::visibleFields).orElse(List.of());
                agreed = agreed == null
                        ? fields
                        : agreed.stream().filter(fields::contains).toList();
            }
        }
        return agreed == null ? List.of() : agreed;
    }

    /**
     * The rows as the target will hold them.
     *
     * @param keys null leaves a sequence's keys for the load to give
     */
    RowStream fit(int position, RowStream rows, ColumnStyles styles, @Nullable LongSupplier keys, RejectSink rejects)
            throws IOException {
        if (!isTable(position)) {
            return file(position).fit(rows, styles, rejects);
        }
        Fitting fitting = new Fitting(describe(position, rows.fields()), rows.fields(), styles, keys);
        return rows.map(fitting.fields(), batch -> fitting.apply(batch, rejects));
    }

    /** The database targets that share transactions: those on one connection with no other database's between them. */
    List<List<Integer>> legs() {
        List<List<Integer>> legs = new ArrayList<>();
        String connection = "";
        for (int position : positions().filter(this::isTable).toArray()) {
            if (!table(position).connection().equals(connection)) {
                connection = table(position).connection();
                legs.add(new ArrayList<>());
            }
            legs.get(legs.size() - 1).add(position);
        }
        return legs;
    }

    @Override
    public void close() {
        databases.values().forEach(Database::close);
    }
}
