package dev.pawl.spi.database;

import dev.pawl.spi.SessionException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table's name, which may hold a parameter's value and so is always quoted in SQL.
 *
 * @param written as the user wrote it
 * @param parts as the database stores them, with the table's own last
 */
public record TableName(String written, List<String> parts) {
    private static final Pattern PART =
            Pattern.compile("\\G(?:\"([^\"]+)\"|`([^`]+)`|\\[([^]]+)]|([^.\"`\\[]+))(?:\\.(?!$)|$)");

    /** A part with no quotes is given the letter case that the database would give it. */
    public static TableName parse(String written, DatabaseMetaData database) throws SQLException {
        List<String> parts = new ArrayList<>();
        Matcher part = PART.matcher(written);
        int end = 0;
        while (part.find()) {
            String bare = part.group(4);
            parts.add(bare != null ? fold(bare, database) : part.group().replaceAll("^.|.\\.?$", ""));
            end = part.end();
        }
        if (parts.isEmpty() || parts.size() > 3 || end != written.length()) {
            throw new SessionException("\"" + written + "\" is not a table's name, such as orders or sales.orders");
        }
        return new TableName(written, parts);
    }

    /** The name that the database stores for one that was written with no quotes. */
    public static String fold(String name, DatabaseMetaData database) throws SQLException {
        if (!name.matches("[\\w$#]+")) {
            return name;
        }
        if (database.storesUpperCaseIdentifiers()) {
            return name.toUpperCase(Locale.ROOT);
        }
        return database.storesLowerCaseIdentifiers() ? name.toLowerCase(Locale.ROOT) : name;
    }

    public String sql(Dialect dialect) {
        return parts.stream().map(dialect::quote).collect(Collectors.joining("."));
    }

    public String table() {
        return parts.get(parts.size() - 1);
    }

    public @Nullable String schema() {
        return parts.size() > 1 ? parts.get(parts.size() - 2) : null;
    }

    /** The database, if the name has one before its schema. */
    public @Nullable String catalog() {
        return parts.size() > 2 ? parts.get(0) : null;
    }

    @Override
    public String toString() {
        return written;
    }
}
