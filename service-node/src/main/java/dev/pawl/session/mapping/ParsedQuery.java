package dev.pawl.session.mapping;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pawl.definition.Fault;
import dev.pawl.definition.Place;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What DuckDB's parser says about a query: whether it is one, and which tables and columns it names. */
final class ParsedQuery {
    /** Once for each time that it is named, in lower case. */
    final List<String> tables = new ArrayList<>();

    final Set<String> columns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    /** It may use columns that it does not name, as {@code *} does. */
    boolean usesAllColumns;
    /** The planner may make it read a table more often than it names it. */
    boolean mayRepeat;
    /** What it reads is only known when it runs. */
    boolean opaque;

    private final Set<String> rowNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> bareNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private String aggregate = "";
    private @Nullable String fault;
    private int faultLinesIn;

    ParsedQuery(Engine engine, String sql) throws IOException {

        JsonObject tree = JsonParser.parseString(engine.ask(
                        "SELECT json_serialize_sql(CAST(? AS VARCHAR), skip_null := true, skip_empty := true)", sql))
                .getAsJsonObject();
        if (text(tree, "error_type").equals("parser")) {
            int offset = Math.min(tree.has("position") ? tree.get("position").getAsInt() : 0, sql.length());
            faultLinesIn = (int) sql.substring(0, offset)
                    .chars()
                    .filter(each -> each == '\n')
                    .count();
            fault = text(tree, "error_message");
        } else if (!tree.has("statements") && sql.toLowerCase(Locale.ROOT).contains("pivot")) {
            // A PIVOT that finds its own columns is several statements inside.
            opaque = true;
            usesAllColumns = true;
            mayRepeat = true;
        } else if (!tree.has("statements") || tree.getAsJsonArray("statements").size() != 1) {
            fault = "this must be one query; statements for a database go in pre-sql or post-sql";
        } else {
            visit(tree);
            usesAllColumns |= bareNames.stream().anyMatch(rowNames::contains);
            JsonObject node =
                    tree.getAsJsonArray("statements").get(0).getAsJsonObject().getAsJsonObject("node");
            if (node.has("select_list")) {
                JsonObject first = node.getAsJsonArray("select_list").get(0).getAsJsonObject();
                aggregate = first.has("distinct") && first.get("distinct").getAsBoolean()
                        ? ""
                        : text(first, "function_name");
            }
        }
    }

    /** @param place of the query's first line */
    Optional<Fault> fault(Place place) {
        int line = place.line() + faultLinesIn;
        return Optional.ofNullable(fault).map(message -> new Fault(place.file(), line, message, false));
    }

    /** The function that gives its first column, such as {@code max}; empty if none does. */
    String aggregate() {
        return aggregate;
    }

    /** How often running it reads the table, where anything but 0 and 1 only means "more". */
    int reads(String table) {
        String name = table.toLowerCase(Locale.ROOT);
        int named = (int) tables.stream().filter(name::equals).count();
        return opaque ? 2 : mayRepeat ? 2 * named : named;
    }

    private void visit(JsonElement element) {
        if (element.isJsonArray()) {
            element.getAsJsonArray().forEach(this::visit);
        } else if (element.isJsonObject()) {
            note(element.getAsJsonObject());
            element.getAsJsonObject().asMap().values().forEach(this::visit);
        }
    }

    private void note(JsonObject node) {
        String type = text(node, "type");
        String kind = text(node, "class");
        if (type.equals("BASE_TABLE")) {
            tables.add(text(node, "table_name").toLowerCase(Locale.ROOT));
            rowNames.addAll(List.of(text(node, "table_name"), text(node, "alias")));
        }
        for (String list : List.of("column_names", "using_columns")) {
            if (node.has(list)) {
                node.getAsJsonArray(list).forEach(name -> columns.add(name.getAsString()));
            }
        }
        if (node.has("column_names") && node.getAsJsonArray("column_names").size() == 1) {
            bareNames.add(node.getAsJsonArray("column_names").get(0).getAsString());
        }
        opaque |= type.equals("TABLE_FUNCTION") && node.toString().contains("\"function_name\":\"query");
        usesAllColumns |= opaque
                || Set.of("STAR", "POSITIONAL_REFERENCE", "PIVOT", "SHOW_REF").contains(type)
                || text(node, "ref_type").equals("NATURAL")
                || node.has("column_name_alias");
        mayRepeat |= kind.equals("WINDOW")
                || kind.equals("SUBQUERY")
                || type.equals("PIVOT")
                || (node.has("cte_map") && !node.getAsJsonObject("cte_map").isEmpty());
    }

    private static String text(JsonObject node, String key) {
        return node.has(key) && node.get(key).isJsonPrimitive() ? node.get(key).getAsString() : "";
    }
}
