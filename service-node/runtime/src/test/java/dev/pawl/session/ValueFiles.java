package dev.pawl.session;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pawl.session.StoredType.Store;
import dev.pawl.session.ValueTable.Reading;
import java.util.Locale;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Text files of the columns {@code id} and {@code v}, written and read with none of Pawl's code. */
final class ValueFiles {
    private static final int WIDTH = 450;
    private static final Pattern CSV_ROW = Pattern.compile("\\G(\\d+),(?:\"((?:[^\"]++|\"\")*+)\"|([^\n\",]*+))\n");

    private ValueFiles() {}

    /** The keys of a source or a target. */
    static String keys(Store store, String name) {
        String layout = ", format: fixed, columns: {id: {type: integer, width: 6}, v: {type: text, width: %d}}";
        return "file: " + name(store, name) + (store == Store.FIXED ? layout.formatted(WIDTH) : "");
    }

    static String name(Store store, String name) {
        return name + "." + (store == Store.FIXED ? "txt" : store.name().toLowerCase(Locale.ROOT));
    }

    /** Whether a file of this kind has a way to say it. */
    static boolean canHold(Store store, String text) {
        return store != Store.FIXED || text == null || text.matches("[!-~]([ -~]*[!-~])?");
    }

    static String write(Store store, SortedMap<Integer, Reading> rows) {
        Stream<String> lines = rows.entrySet().stream()
                .map(row -> line(
                        store,
                        row.getKey(),
                        row.getValue() == null ? null : row.getValue().text()));
        return store == Store.JSON
                ? lines.collect(Collectors.joining(",\n", "[", "]\n"))
                : lines.collect(Collectors.joining("\n", store == Store.CSV ? "id,v\n" : "", "\n"));
    }

    static String quoted(String text) {
        return text == null ? "" : '"' + text.replace("\"", "\"\"") + '"';
    }

    static SortedMap<Integer, Reading> read(Store store, String content) {
        SortedMap<Integer, Reading> rows = new TreeMap<>();
        BiConsumer<String, String> add = (id, text) ->
                rows.put(Integer.valueOf(id.strip()), text == null ? null : new Reading(text, ValueFamily.TEXT));
        if (store == Store.CSV) {
            CSV_ROW.matcher(content.substring(content.indexOf('\n') + 1))
                    .results()
                    .forEach(row -> add.accept(
                            row.group(1),
                            row.group(2) != null
                                    ? row.group(2).replace("\"\"", "\"")
                                    : row.group(3).isEmpty() ? null : row.group(3)));
        } else if (store == Store.FIXED) {
            content.lines().forEach(line -> add.accept(line.substring(0, 6), line.substring(6)));
        } else {
            String array = store == Store.JSON ? content : content.lines().collect(Collectors.joining(",", "[", "]"));
            for (JsonElement row : JsonParser.parseString(array).getAsJsonArray()) {
                JsonElement value = row.getAsJsonObject().get("v");
                add.accept(
                        row.getAsJsonObject().get("id").getAsString(),
                        value == null || value.isJsonNull() ? null : value.getAsString());
            }
        }
        return rows;
    }

    private static String line(Store store, int id, String text) {
        if (store == Store.CSV) {
            return id + "," + quoted(text);
        }
        if (store == Store.FIXED) {
            return ("%6d%-" + WIDTH + "s").formatted(id, Objects.requireNonNullElse(text, ""));
        }
        if (text != null && text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?(e-?\\d+)?")) {
            return "{\"id\":" + id + ",\"v\":" + text + "}";
        }
        JsonObject row = new JsonObject();
        row.addProperty("id", id);
        row.addProperty("v", text);
        return row.toString();
    }
}
