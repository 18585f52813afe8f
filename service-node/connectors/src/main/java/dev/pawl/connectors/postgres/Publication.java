package dev.pawl.connectors.postgres;

import dev.pawl.connectors.postgres.PostgresTable.Relation;
import dev.pawl.spi.database.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A session's publication, as it is at one moment.
 *
 * <p>PostgreSQL refuses the updates and deletes of a published table whose old rows it cannot name. So a table is only
 * ever published by itself, without its children, and a partitioned one as a whole only if its future partitions are
 * sure of a key. Changes are published under their partition's name, since its TRUNCATE is otherwise left out.
 */
final class Publication {
    private static final int PARTITIONED_TABLES_VERSION = 13;
    private static final int SCHEMAS_VERSION = 15;
    private static final int GENERATED_COLUMNS_VERSION = 18;

    // Through JSON, where a column is not in every version.
    private static final String SETTINGS = "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate"
            + " AND NOT puballtables, to_jsonb(p) ->> 'pubviaroot' = 'true', to_jsonb(p) ->> 'pubgencols' = 'n'"
            + " FROM pg_publication p WHERE pubname = ?";
    private static final String SCHEMAS =
            "SELECT 1 FROM pg_publication_namespace JOIN pg_publication p ON p.oid = pnpubid WHERE pubname = ?";
    private static final String MEMBERS = "SELECT prrelid, r.oid, to_jsonb(r) ->> 'prqual' IS NOT NULL"
            + " OR to_jsonb(r) ->> 'prattrs' IS NOT NULL"
            + " FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE pubname = ?";

    private record Settings(boolean whole, boolean viaRoot, boolean lacksGenerated) {}

    /** @param filtered whether only some of its rows or columns are published */
    private record Member(Optional<PostgresTable> table, long entry, boolean filtered) {}

    private final String name;
    private final int version;
    private final Optional<Settings> settings;
    private final boolean hasSchemas;
    private final List<PostgresTable> harmful = new ArrayList<>();
    private final Map<Long, Long> entries = new HashMap<>();
    private final Map<Long, Long> harmless = new HashMap<>();

    Publication(Connection connection, String name) throws SQLException {
        this.name = name;
        version = connection.getMetaData().getDatabaseMajorVersion();
        settings = PostgresTable.rows(
                        connection,
                        SETTINGS,
                        name,
                        row -> new Settings(row.getBoolean(1), row.getBoolean(2), row.getBoolean(3)))
                .stream()
                .findFirst();
        hasSchemas = version >= SCHEMAS_VERSION
                && Dialect.ask(connection, SCHEMAS, name).isPresent();
        for (Member member : PostgresTable.rows(
                connection,
                MEMBERS,
                name,
                row -> new Member(PostgresTable.read(connection, row.getLong(1)), row.getLong(2), row.getBoolean(3)))) {
            member.table().ifPresent(table -> note(member, table));
        }
    }

    private void note(Member member, PostgresTable table) {
        boolean harms = member.filtered()
                || table.hazard().isPresent()
                || (table.root().partitioned() && !table.handsDownKey());
        if (harms) {
            harmful.add(table);
        }
        for (Relation relation : table.root().partitioned() ? table.tree() : table.leaves()) {
            entries.merge(relation.oid(), member.entry(), Math::min);
            if (!harms) {
                harmless.put(relation.oid(), member.entry());
            }
        }
    }

    /** Whether it leaves out a kind of change, or takes in tables that nobody has looked at. */
    boolean isForeign() {
        return hasSchemas || settings.filter(found -> !found.whole()).isPresent();
    }

    /** The number of the entry that publishes a relation, which differs if it was taken out and put back. */
    Optional<Long> entry(long relation) {
        return Optional.ofNullable(entries.get(relation));
    }

    boolean covers(PostgresTable table) {
        return table.leaves().stream().allMatch(leaf -> entries.containsKey(leaf.oid()));
    }

    /** The statements that leave it harmless, and with these tables in it. None if it is so. */
    List<String> repairs(List<PostgresTable> tables) {
        List<String> options = new ArrayList<>();
        if (version >= GENERATED_COLUMNS_VERSION
                && settings.map(Settings::lacksGenerated).orElse(true)) {
            options.add("publish_generated_columns = stored");
        }
        if (settings.filter(Settings::viaRoot).isPresent()
                && tables.stream().anyMatch(table -> table.root().partitioned())) {
            options.add("publish_via_partition_root = false");
        }
        String set = "(" + String.join(", ", options) + ")";
        List<Relation> lacking = tables.stream()
                .flatMap(table -> (table.handsDownKey() && version >= PARTITIONED_TABLES_VERSION
                                ? List.of(table.root())
                                : table.leaves())
                        .stream())
                .filter(relation -> !harmless.containsKey(relation.oid()))
                .toList();
        if (settings.isEmpty()) {
            String create = "CREATE PUBLICATION " + name + (lacking.isEmpty() ? "" : " FOR" + only(lacking));
            return tables.isEmpty() ? List.of() : List.of(create + (options.isEmpty() ? "" : " WITH " + set));
        }
        List<String> actions = new ArrayList<>();
        if (!harmful.isEmpty()) {
            actions.add("DROP" + only(harmful.stream().map(PostgresTable::root).toList()));
        }
        if (!options.isEmpty()) {
            actions.add("SET " + set);
        }
        if (!lacking.isEmpty()) {
            actions.add("ADD" + only(lacking));
        }
        return actions.stream()
                .map(action -> "ALTER PUBLICATION " + name + " " + action)
                .toList();
    }

    private static String only(List<Relation> relations) {
        return relations.stream()
                .map(relation -> "ONLY " + relation.name())
                .distinct()
                .collect(Collectors.joining(", ", " TABLE ", ""));
    }
}
