package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.ids.FenceToken;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.database.Database;
import dev.pawl.session.mapping.RepeatedKeys;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.session.table.Keys;
import dev.pawl.session.table.RowFitter;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The spooled rows of one or more partitions, in their order. */
record SealedRows(SessionAttempt attempt, SessionTargets targets, List<Manifest> manifests) {
    /** Empty if no partition had anything for the target, not even columns. */
    List<Field> fields(int position) {
        return manifests.stream()
                .map(manifest -> SpoolReader.fields(manifest.getTargets(position)))
                .filter(fields -> !fields.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    private RowStream open(Manifest manifest, int position) {
        return SpoolReader.open(
                attempt.load().attemptDirectory(new FenceToken(manifest.getToken())),
                position,
                manifest.getTargets(position));
    }

    RowStream all(int position) {
        List<Field> fields = fields(position);
        Iterator<Manifest> partitions = manifests.iterator();
        return new RowStream() {
            private RowStream current = RowStream.of(fields, List.of());

            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public @Nullable Batch next() throws IOException {
                Batch batch = current.next();
                while (batch == null && partitions.hasNext()) {
                    current = open(partitions.next(), position);
                    batch = current.next();
                }
                return batch == null || batch.fields().equals(fields) ? batch : aligned(batch);
            }

            /** Partitions that read different files may have their columns in different orders. */
            private Batch aligned(Batch batch) {
                int[] order = fields.stream()
                        .mapToInt(field -> Field.find(Field.names(batch.fields()), field.name()))
                        .toArray();
                if (batch.fields().size() != order.length
                        || IntStream.range(0, order.length)
                                .anyMatch(at -> order[at] < 0
                                        || !batch.fields()
                                                .get(order[at])
                                                .type()
                                                .equals(fields.get(at).type()))) {
                    throw new SessionException("the partitions give %s different columns: %s, and %s"
                            .formatted(targets.names().get(position), fields, batch.fields()));
                }
                Batch ordered = batch.project(order);
                return new Batch(fields, ordered.columns(), ordered.size(), ordered.origin());
            }
        };
    }

    /** In an update or upsert, which of two rows with one key would win is an accident, so neither does. */
    void checkKeys() throws IOException {
        for (int position : targets.positions().filter(this::mayRepeatKeys).toArray()) {
            TableTarget table = targets.describe(position, fields(position));
            Outage.rideOut(attempt.context(), () -> {
                checkKeys(position, table, () -> all(position), "No target was changed");
                targets.database(position).rollBack();
                return true;
            });
        }
    }

    /** The same for every table that the load may have made or changed since. */
    void checkKeysOfNewTables() throws IOException {
        for (int position : targets.positions()
                .filter(this::mayRepeatKeys)
                .filter(targets::mayAppear)
                .toArray()) {
            Database database = targets.database(position);
            database.transact(targets.names().get(position), connection -> {
                checkKeysOfNewTable(position, TableTarget.describe(database, targets.table(position)));
                return true;
            });
        }
    }

    /** The same for one of them, within its connection's transaction. */
    void checkKeysOfNewTable(int position, TableTarget table) throws IOException {
        if (mayRepeatKeys(position) && !new Keys(table).areTakenAsTheyAre(fields(position))) {
            ColumnStyles styles = new SpoolFeed(attempt, manifests.get(0), 0, 1).styles(position);
            RowFitter fitter = new RowFitter(table, fields(position), styles, null);
            checkKeys(
                    position,
                    table,
                    () -> all(position).map(fitter.fields(), batch -> fitter.apply(batch, (place, reason, row) -> {})),
                    "None of these rows was written");
        }
    }

    private boolean mayRepeatKeys(int position) {
        return targets.isTable(position)
                && List.of(Target.Mode.UPSERT, Target.Mode.UPDATE)
                        .contains(targets.table(position).mode())
                && manifests.stream()
                                .mapToLong(manifest ->
                                        manifest.getTargets(position).getRows())
                                .sum()
                        > 1;
    }

    private void checkKeys(int position, TableTarget table, Supplier<RowStream> rows, String outcome)
            throws IOException {
        List<Field> fields = rows.get().fields();
        List<String> key = table.key().stream().map(TableColumn::name).toList();
        int[] columns = key.stream()
                .mapToInt(name -> Field.find(Field.names(fields), name))
                .toArray();
        List<Field> keyFields = IntStream.of(columns).mapToObj(fields::get).toList();
        Optional<String> repeated = new Keys(table)
                .repeated(
                        targets.database(position),
                        () -> rows.get().map(keyFields, batch -> Keys.whole(batch.project(columns))),
                        keys -> RepeatedKeys.find(attempt.context(), keys));
        if (repeated.isPresent()) {
            throw new SessionException(("%s: the key %s = %s comes twice in the rows for %s, as that table compares"
                            + " keys; keep one, as with QUALIFY row_number() OVER (PARTITION BY %2$s ORDER BY"
                            + " ...) = 1. %s")
                    .formatted(
                            table.definition().place(),
                            String.join(", ", key),
                            repeated.get(),
                            targets.names().get(position),
                            outcome));
        }
    }
}
