package dev.pawl.connectors.postgres;

import dev.pawl.connectors.postgres.PostgresTable.Attribute;
import dev.pawl.connectors.postgres.PostgresTable.Relation;
import dev.pawl.spi.database.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds what PostgreSQL did to a table's rows without logging a change for each: it compares the catalog with the facts
 * that a restart token keeps of it. Where the catalog cannot tell whether rows changed, they are taken to have.
 */
final class UnloggedChanges {
    /** Starts the one cause after which changes from before it can still be applied. */
    static final String FILLED = "ALTER TABLE may have filled its new column ";

    private static final String TABLE = "table";
    private static final String PART = "part ";
    private static final String FILE = "file ";
    private static final String COLUMN = "column ";
    private static final String FORMER = "former ";
    private static final String NUMBERED = "numbered";
    private static final String LABEL = "label ";
    private static final String DROPPED = "dropped";

    private static final String LABELS = """
            WITH RECURSIVE used (oid) AS (
                SELECT atttypid FROM pg_attribute WHERE attrelid = CAST(? AS oid) AND attnum > 0
                UNION
                SELECT unnest(ARRAY[typelem, typbasetype]
                    || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0))
                FROM pg_type JOIN used USING (oid))
            SELECT e.oid, e.xmin || ' ' || enumlabel FROM pg_enum e JOIN used ON used.oid = enumtypid""";
    private static final String LAST_NUMBER = "SELECT relnatts FROM pg_class WHERE oid = CAST(? AS oid)";
    private static final String SINCE_SLOT = """
            SELECT 1 FROM pg_replication_slots, pg_class c WHERE slot_name = ? AND c.oid = CAST(? AS oid) AND (
                relispartition AND relfilenode <> c.oid AND age(c.xmin) BETWEEN 0 AND age(catalog_xmin)
                OR NOT CAST(? AS boolean) AND EXISTS (SELECT FROM pg_inherits i
                    WHERE inhrelid = c.oid AND age(i.xmin) BETWEEN 0 AND age(catalog_xmin))
                OR EXISTS (SELECT FROM pg_attribute a
                    WHERE attrelid = c.oid AND (atthasmissing OR relfilenode <> c.oid)
                    AND attnum > 0 AND age(a.xmin) BETWEEN 0 AND age(catalog_xmin)))""";

    private final Connection connection;
    private final PostgresTable table;
    private final Map<String, String> facts = new HashMap<>();

    UnloggedChanges(Connection connection, PostgresTable table, Publication publication) throws SQLException {
        this.connection = connection;
        this.table = table;
        facts.put(TABLE, Long.toString(table.root().oid()));
        for (Relation leaf : table.leaves()) {
            facts.put(
                    PART + leaf.oid(),
                    leaf.links() + publication.entry(leaf.oid()).orElse(0L));
            facts.put(FILE + leaf.oid(), Long.toString(leaf.file()));
        }
        table.columns().forEach(column -> facts.put(COLUMN + column.name(), column.number() + " " + column.version()));
        Dialect.ask(connection, LAST_NUMBER, Long.toString(table.root().oid()))
                .ifPresent(last -> facts.put(NUMBERED, last));
        PostgresTable.rows(connection, LABELS, table.root().oid(), row -> Map.entry(row.getString(1), row.getString(2)))
                .forEach(label -> facts.put(LABEL + label.getKey(), label.getValue()));
    }

    /** The relations that held the table's rows when the facts were taken. */
    static Set<Long> parts(Map<String, String> facts) {
        return facts.keySet().stream()
                .filter(fact -> fact.startsWith(PART))
                .map(fact -> Long.valueOf(fact.substring(PART.length())))
                .collect(Collectors.toSet());
    }

    /** Whether a look at the catalog has found a column of this name dropped. */
    static boolean wasDropped(Map<String, String> facts, String column) {
        return facts.containsKey(FORMER + column);
    }

    /** The facts of now. They recall the columns that are gone, whose values a target may still hold. */
    Map<String, String> facts(Map<String, String> earlier) {
        Map<String, String> all = new HashMap<>(facts);
        earlier.forEach((fact, was) -> {
            if (fact.startsWith(COLUMN) || fact.startsWith(FORMER)) {
                all.putIfAbsent(fact, DROPPED);
            }
            if (fact.startsWith(COLUMN)
                    && !was.equals(DROPPED)
                    && table.columns().stream().noneMatch(column -> was.startsWith(column.number() + " "))) {
                all.put(FORMER + fact.substring(COLUMN.length()), DROPPED);
            }
        });
        return all;
    }

    /**
     * What changed rows since the earlier facts.
     *
     * @param isUsed whether a column matters to the session
     * @param wasPublished whether a relation was in the publication before this look at it
     */
    Optional<String> since(Map<String, String> earlier, Predicate<String> isUsed, Predicate<Long> wasPublished)
            throws SQLException {
        if (!String.valueOf(earlier.get(TABLE)).equals(facts.get(TABLE))) {
            return Optional.of("it was dropped, renamed or replaced");
        }
        for (Map.Entry<String, String> fact : earlier.entrySet()) {
            String now = facts.get(fact.getKey());
            if (fact.getKey().startsWith(PART) && !fact.getValue().equals(now)) {
                return Optional.of(
                        table.root().partitioned()
                                ? "a partition was dropped, detached or taken out of the publication"
                                : "it was taken out of the publication");
            }
            if (fact.getKey().startsWith(LABEL)
                    && now != null
                    && !fact.getValue().equals(now)) {
                return Optional.of("the enum label " + fact.getValue().replaceFirst("\\d+ ", "") + " was renamed");
            }
        }
        boolean rewritten = false;
        for (Relation leaf : table.leaves()) {
            String file = earlier.get(FILE + leaf.oid());
            // A new partition may have been rewritten too, unless it has its first file.
            rewritten |= leaf.file() != (file == null ? leaf.oid() : Long.parseLong(file));
            boolean followed = file != null || (leaf.born() && wasPublished.test(leaf.oid()) && table.handsDownKey());
            if (!followed && !isBlank(leaf)) {
                return Optional.of("its new partition " + leaf.name() + " has rows that may not be in the log");
            }
        }
        for (Attribute column : table.columns()) {
            Optional<String> change = change(column, earlier, rewritten);
            if (change.isPresent() && !column.generated() && isUsed.test(column.name())) {
                return change;
            }
        }
        return Optional.empty();
    }

    /** For a token that has no facts: what may have changed rows within the log that the slot keeps. */
    Optional<String> sinceSlot(String slot) throws SQLException {
        for (Relation leaf : table.leaves()) {
            if (Dialect.ask(connection, SINCE_SLOT, slot, Long.toString(leaf.oid()), Boolean.toString(leaf.born()))
                    .isPresent()) {
                return Optional.of(leaf.name() + " was altered, attached or truncated");
            }
        }
        return Optional.empty();
    }

    private Optional<String> change(Attribute column, Map<String, String> earlier, boolean rewritten) {
        String was = earlier.get(COLUMN + column.name());
        String number = column.number() + " ";
        if (was != null && !was.startsWith(number)) {
            return Optional.of("another column has taken the name " + column.name());
        }
        if (!(number + column.version()).equals(was) && missedAColumn(earlier)) {
            return Optional.of("a column that was added and dropped may have had the name " + column.name());
        }
        if (was != null) {
            return rewritten && !was.equals(number + column.version())
                    ? Optional.of("its column " + column.name() + " was altered, and its rows were written anew")
                    : Optional.empty();
        }
        if (earlier.entrySet().stream()
                .anyMatch(fact ->
                        fact.getKey().startsWith(COLUMN) && fact.getValue().startsWith(number))) {
            return Optional.of("a column was renamed to " + column.name());
        }
        return rewritten
                        || table.leaves().stream()
                                .anyMatch(leaf -> leaf.filled().contains(column.name()))
                ? Optional.of(FILLED + column.name())
                : Optional.empty();
    }

    /** Each new column takes the next number, so one that came and went leaves a gap. */
    private boolean missedAColumn(Map<String, String> earlier) {
        String last = Objects.requireNonNull(facts.get(NUMBERED));
        int lastSeen = Integer.parseInt(earlier.getOrDefault(NUMBERED, last));
        return table.columns().stream()
                        .filter(column -> column.number() > lastSeen)
                        .count()
                < Integer.parseInt(last) - lastSeen;
    }

    private boolean isBlank(Relation leaf) throws SQLException {
        String query = "SELECT 1 WHERE pg_relation_size(CAST(? AS oid)) = 0";
        return Dialect.ask(connection, query, Long.toString(leaf.oid())).isPresent();
    }
}
