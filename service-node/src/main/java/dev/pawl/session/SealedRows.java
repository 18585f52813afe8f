package dev.pawl.session;

import dev.pawl.definition.Target;
import dev.pawl.session.database.TableColumn;
import dev.pawl.session.mapping.RepeatedKeys;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.session.target.Keys;
import dev.pawl.session.target.TableTarget;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The spooled rows of one or more partitions, in their order. */
record SealedRows(Attempt attempt, Targets targets, List<Manifest> manifests) {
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
                attempt.load().attemptDirectory(manifest.getToken()), position, manifest.getTargets(position));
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
        for (int position : targets.positions().filter(targets::isTable).toArray()) {
            Target.Table table = targets.table(position);
            long rows = manifests.stream()
                    .mapToLong(manifest -> manifest.getTargets(position).getRows())
                    .sum();
            if (rows < 2 || (table.mode() != Target.Mode.UPSERT && table.mode() != Target.Mode.UPDATE)) {
                continue;
            }
            List<Field> fields = fields(position);
            TableTarget described = targets.describe(position, fields);
            List<String> key = described.key().stream().map(TableColumn::name).toList();
            int[] columns = key.stream()
                    .mapToInt(name -> Field.find(Field.names(fields), name))
                    .toArray();
            List<Field> keyFields = IntStream.of(columns).mapToObj(fields::get).toList();
            Optional<String> repeated = new Keys(described)
                    .repeated(
                            targets.database(position),
                            () -> all(position).map(keyFields, batch -> Keys.whole(batch.project(columns))),
                            keys -> RepeatedKeys.find(attempt.context(), keys));
            if (repeated.isPresent()) {
                throw new SessionException(("%s: the key %s = %s comes twice in the rows for %s, as that table compares"
                                + " keys; keep one, as with"
                                + " QUALIFY row_number() OVER (PARTITION BY %2$s ORDER BY"
                                + " ...) = 1. No target was changed")
                        .formatted(
                                table.place(),
                                String.join(", ", key),
                                repeated.get(),
                                targets.names().get(position)));
            }
        }
    }
}
