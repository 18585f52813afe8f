package dev.pawl.session;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.pawl.session.RandomFile.Form;
import dev.pawl.session.RandomFile.Trait;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** Reads what Pawl wrote, by the letter of each format and with none of Pawl's code. */
final class OtherReader {
    private OtherReader() {}

    /** @param like says how the file is laid out */
    static List<List<String>> read(Path file, RandomFile like) throws IOException, SQLException {
        if (like.form() == Form.PARQUET) {
            return duckDb("FROM '" + file + "'");
        }
        String text;
        try (InputStream raw = Files.newInputStream(file);
                InputStream in = like.is(Trait.GZIP) ? new GZIPInputStream(raw) : raw) {
            text = new String(in.readAllBytes(), Charset.forName(like.encoding()));
        }
        return switch (like.form()) {
            case CSV -> csv(text, like);
            case FIXED -> text.lines().map(line -> fixed(line, like)).toList();
            case JSON -> objects(JsonParser.parseString(text).getAsJsonArray().asList().stream(), like.columns());
            case JSONL, PARQUET -> jsonLines(text, like.columns());
        };
    }

    static List<List<String>> jsonLines(String text, List<String> columns) {
        return objects(text.lines().map(JsonParser::parseString), columns);
    }

    /** Runs a statement, and gives its rows if it has any. */
    static List<List<String>> duckDb(String sql) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                var statement = connection.createStatement();
                ResultSet result = statement.execute(sql) ? statement.getResultSet() : null) {
            while (result != null && result.next()) {
                List<String> row = new ArrayList<>();
                for (int at = 1; at <= result.getMetaData().getColumnCount(); at++) {
                    row.add(result.getString(at));
                }
                rows.add(row);
            }
        }
        return rows;
    }

    private static List<List<String>> objects(Stream<JsonElement> objects, List<String> columns) {
        return objects.map(object -> columns.stream()
                        .map(object.getAsJsonObject()::get)
                        .map(value -> value == null ? "(no such key)" : value.isJsonNull() ? null : value.getAsString())
                        .toList())
                .toList();
    }

    private static List<List<String>> csv(String text, RandomFile like) {
        String delimiter = like.is(Trait.SPELLED_OUT) ? like.delimiter() : ",";
        Matcher field = Pattern.compile("\\G(?:\"((?:[^\"]|\"\")*)\"|([^\"\r\n%1$s]+))?([\n%1$s])".formatted(delimiter))
                .matcher(text);
        List<List<String>> rows = new ArrayList<>();
        List<String> row = new ArrayList<>();
        while (field.find()) {
            row.add(field.group(1) != null ? field.group(1).replace("\"\"", "\"") : field.group(2));
            if (field.group(3).equals("\n")) {
                rows.add(row);
                row = new ArrayList<>();
            }
        }
        if (!like.is(Trait.NO_HEADER) && rows.get(0).equals(like.columns())) {
            rows.remove(0);
        }
        return rows;
    }

    private static List<String> fixed(String line, RandomFile like) {
        RandomFile measure = like.is(Trait.SPELLED_OUT) ? like : like.with(Trait.WIDTHS_IN_BYTES, false);
        List<String> values = new ArrayList<>();
        StringBuilder field = new StringBuilder();
        for (int character : line.codePoints().toArray()) {
            if (measure.length(field.appendCodePoint(character).toString()) == RandomFile.WIDTH) {
                String value = field.toString().replaceAll("^ +| +$", "");
                values.add(value.isEmpty() ? null : value);
                field.setLength(0);
            }
        }
        return values;
    }
}
