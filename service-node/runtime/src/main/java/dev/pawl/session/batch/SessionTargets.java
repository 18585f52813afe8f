package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.attempt.TargetNames;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.file.FileTarget;
import dev.pawl.session.state.Envelopes;
import dev.pawl.session.table.RowFitter;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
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
public final class SessionTargets implements AutoCloseable {
    private final SessionContext context;
    private final Session session;
    private final Map<Integer, Target.OnDatabase> onDatabases;
    private final Map<Integer, Target.Table> tables;
    private final Map<Integer, Target.File> files;
    private final List<String> names = new ArrayList<>();
    private final Map<String, Database> databases = new HashMap<>();
    private final Map<Integer, Optional<TableTarget>> described = new HashMap<>();

    public SessionTargets(SessionContext context, Session session) {
        this.context = context;
        this.session = session;
        this.onDatabases = session.targets(Target.OnDatabase.class);
        this.tables = session.targets(Target.Table.class);
        this.files = session.targets(Target.File.class);
        for (Target target : session.targets()) {
            String name = TargetNames.of(context, target);

            if (isFile(names.size()) && names.contains(name)) {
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
        return tables.containsKey(position);
    }

    boolean isFile(int position) {
        return files.containsKey(position);
    }

    /** Whether it is a table, or statements alone. */
    boolean isOnDatabase(int position) {
        return onDatabases.containsKey(position);
    }

    Target.Table table(int position) {
        return Objects.requireNonNull(tables.get(position));
    }

    Optional<Target.Queue> queue(int position) {
        return Optional.ofNullable(session.targets(Target.Queue.class).get(position));
    }

    /** Whether it has a file for each value of a column. */
    boolean isSplit(int position) {
        return isFile(position) && Objects.requireNonNull(files.get(position)).fileNameColumn() != null;
    }

    FileTarget file(int position) {
        return new FileTarget(context, Objects.requireNonNull(files.get(position)), position);
    }

    Database database(int position) {
        return databases.computeIfAbsent(connection(position), name -> new Database(context, name));
    }

    /** Whether a source and a target must take turns at having a connection to one database. */
    boolean takesTurns() {
        return context.connections() == SessionContext.Connections.FEWEST
                && session.sources(Source.Database.class).stream()
                        .anyMatch(source -> onDatabases.values().stream()
                                .anyMatch(target -> context.connection(target.connection())
                                        .address()
                                        .equals(context.connection(source.connection())
                                                .address())));
    }

    /** Each connection is made again when it is next needed. */
    void makeRoomForSources() {
        if (takesTurns()) {
            databases.values().forEach(Database::close);
        }
    }

    /** Whether the load itself may make the table, so that its absence is no error before that. */
    boolean mayAppear(int position) {
        return (isTable(position) && table(position).create())
                || onDatabases.values().stream()
                        .anyMatch(other -> other.connection().equals(connection(position))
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
                if (!mayAppear(position) || e.ending() != SessionException.Ending.FAILED) {
                    throw e;
                }
                described.put(position, Optional.empty());
            }
        }
        return described.getOrDefault(position, Optional.empty());
    }

    /** Makes the table for these rows, if it is missing and the target asks for that. */
    void create(int position, List<Field> fields) throws IOException {
        if (table(position).create()
                && !fields.isEmpty()
                && !isRepeated(position)
                && describe(position).isEmpty()) {
            TableTarget table = describe(position, fields);
            Database database = database(position);
            database.allowCreation();
            database.transact(table.definition().place() + ": making table " + table.name(), connection -> {
                table.create(database);
                return true;
            });
            context.log("Made table " + table.name());
        }
    }

    /** Whether an earlier target is the same table. */
    boolean isRepeated(int position) {
        String url = database(position).definition().address();
        return IntStream.range(0, position)
                .anyMatch(earlier -> isTable(earlier)
                        && names.get(earlier).equals(names.get(position))
                        && Objects.equals(database(earlier).definition().address(), url));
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
            if (isTable(position) && get(position).sql() == null) {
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
        if (queue(position).isPresent()) {
            return new Envelopes(context, queue(position).get(), rows.fields()).fit(rows, rejects);
        }
        if (!isTable(position)) {
            return isSplit(position) ? rows : file(position).fit(rows, styles, rejects);
        }
        RowFitter fitter = new RowFitter(describe(position, rows.fields()), rows.fields(), styles, keys);
        return rows.map(fitter.fields(), batch -> fitter.apply(batch, rejects));
    }

    /** The database targets that share transactions: those on one connection with no other database's between them. */
    List<List<Integer>> groups() {
        List<List<Integer>> groups = new ArrayList<>();
        String connection = "";
        for (int position : onDatabases.keySet()) {
            if (!connection(position).equals(connection)) {
                connection = connection(position);
                groups.add(new ArrayList<>());
            }
            groups.get(groups.size() - 1).add(position);
        }
        return groups;
    }

    @Override
    public void close() {
        databases.values().forEach(Database::close);
    }

    private String connection(int position) {
        return Objects.requireNonNull(onDatabases.get(position)).connection();
    }
}
