package dev.pawl.session;

import com.google.gson.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/**
 * Rows, and how some other program saves them. No code of Pawl's has a part in its bytes.
 *
 * @param columns those whose names start with n hold whole numbers, and the others text
 */
record RandomFile(
        Form form,
        String encoding,
        String delimiter,
        Set<Trait> traits,
        List<String> columns,
        List<List<String>> rows) {
    static final int WIDTH = 12;

    private static final List<String> PIECES =
            List.of("a", "Lyon", "7", " ", ",", ", ", ";", "|", "\t", "\"", "\n", "\r\n", "\\", "é", "ß", "日", "😀");

    enum Form {
        CSV,
        FIXED,
        JSONL,
        JSON,
        PARQUET
    }

    enum Trait {
        GZIP,
        /** The gzip file is two, joined at a line end. */
        TWO_MEMBERS,
        MARK,
        CRLF,
        NO_LAST_LINE_END,
        NO_HEADER,
        TITLE,
        ALL_QUOTED,
        WIDTHS_IN_BYTES,
        /** The session names the columns. */
        DECLARED,
        /** The session gives every setting that could be in doubt. */
        SPELLED_OUT
    }

    static RandomFile of(Random random) {
        Form form = pick(random, Form.CSV, Form.CSV, Form.CSV, Form.CSV, Form.FIXED, Form.FIXED, Form.JSONL, Form.JSON);
        form = random.nextInt(25) == 0 ? Form.PARQUET : form;
        String encoding = form == Form.PARQUET
                ? "UTF-8"
                : pick(random, "UTF-8", "UTF-8", "UTF-8", "UTF-16LE", "UTF-16BE", "windows-1252", "GB18030");
        Set<Trait> traits = EnumSet.allOf(Trait.class);
        traits.removeIf(trait -> random.nextInt(trait == Trait.TWO_MEMBERS ? 2 : 4) > 0);
        List<String> columns = IntStream.rangeClosed(1, pick(random, 1, 2, 2, 3, 4))
                .mapToObj(number -> pick(random, "n", "t", "t") + number)
                .toList();
        RandomFile file =
                new RandomFile(form, encoding, pick(random, ",", ",", ";", "\t", "|"), traits, columns, List.of());
        return file.withRows(
                Stream.generate(() -> file.row(random)).limit(random.nextInt(6)).toList());
    }

    boolean is(Trait trait) {
        boolean drawn = traits.contains(trait);
        return switch (trait) {
            case GZIP -> drawn && form != Form.PARQUET;
            case TWO_MEMBERS -> drawn && is(Trait.GZIP);
            case MARK -> drawn && encoding.startsWith("UTF");
            case NO_HEADER -> form != Form.CSV || drawn;
            case TITLE -> drawn && !is(Trait.NO_HEADER) && columns.size() > 1;
            case WIDTHS_IN_BYTES -> drawn && form == Form.FIXED && !encoding.startsWith("UTF-16");
            case DECLARED -> drawn || form == Form.FIXED || (form == Form.CSV && is(Trait.NO_HEADER));
            // An empty last line would be none without its end.
            case NO_LAST_LINE_END ->
                drawn && !rows.isEmpty() && !line(rows.size() - 1).isEmpty();
            case CRLF, ALL_QUOTED, SPELLED_OUT -> drawn;
        };
    }

    RandomFile withRows(List<List<String>> others) {
        return new RandomFile(form, encoding, delimiter, traits, columns, others);
    }

    RandomFile with(Trait trait, boolean present) {
        Set<Trait> changed = EnumSet.allOf(Trait.class);
        changed.removeIf(each -> each == trait ? !present : !traits.contains(each));
        return new RandomFile(form, encoding, delimiter, changed, columns, rows);
    }

    String name() {
        return (form == Form.FIXED ? "dat" : form.name().toLowerCase()) + (is(Trait.GZIP) ? ".gz" : "");
    }

    /** The keys that a source and a target of this file have alike, each after a comma. */
    String layout() {
        String typed = columns.stream()
                .map(name -> "%s: {type: %s%s}"
                        .formatted(name, isNumber(name) ? "bigint" : "text", form == Form.FIXED ? ", width: 12" : ""))
                .collect(Collectors.joining(", ", ", columns: {", "}"));
        String unit = ", width-unit: " + (is(Trait.WIDTHS_IN_BYTES) ? "bytes" : "characters");
        return (is(Trait.DECLARED) ? typed : "")
                + (encoding.equals("UTF-8") ? "" : ", encoding: " + encoding)
                + (form == Form.FIXED ? ", format: fixed" + (is(Trait.SPELLED_OUT) ? unit : "") : "")
                + (form == Form.CSV && is(Trait.NO_HEADER) ? ", header: false" : "")
                + (form == Form.CSV && is(Trait.SPELLED_OUT) ? ", delimiter: \"" + delimiter + "\"" : "");
    }

    /** All that stands before the first row. */
    String head() {
        String title = is(Trait.TITLE) ? "Report" + lineEnd() : "";
        return form == Form.JSON ? "[" : is(Trait.NO_HEADER) ? "" : title + String.join(delimiter, columns) + lineEnd();
    }

    /** A row, without what ends it. */
    String line(int row) {
        List<String> values = rows.get(row);
        return switch (form) {
            case CSV -> values.stream().map(this::field).collect(Collectors.joining(delimiter));
            case FIXED ->
                values.stream()
                        .map(value -> Objects.toString(value, ""))
                        .map(value -> value + " ".repeat(WIDTH - length(value)))
                        .collect(Collectors.joining());
            case JSON, JSONL, PARQUET -> (form == Form.JSON && row > 0 ? "," : "") + object(values);
        };
    }

    String field(String value) {
        boolean bare = value == null
                || !(is(Trait.ALL_QUOTED) || value.contains(delimiter) || value.matches("(?s)|.*[\"\r\n].*"));
        return bare ? Objects.toString(value, "") : '"' + value.replace("\"", "\"\"") + '"';
    }

    JsonObject object(List<String> values) {
        JsonObject object = new JsonObject();
        for (int at = 0; at < columns.size(); at++) {
            if (isNumber(columns.get(at)) && values.get(at) != null) {
                object.addProperty(columns.get(at), Long.valueOf(values.get(at)));
            } else {
                object.addProperty(columns.get(at), values.get(at));
            }
        }
        return object;
    }

    String lineEnd() {
        return is(Trait.CRLF) ? "\r\n" : "\n";
    }

    /** The text up to a row. */
    String before(int row) {
        return head()
                + IntStream.range(0, row).mapToObj(at -> line(at) + lineEnd()).collect(Collectors.joining());
    }

    String text() {
        String text = before(rows.size()) + (form == Form.JSON ? "]" + lineEnd() : "");
        return is(Trait.NO_LAST_LINE_END)
                ? text.substring(0, text.length() - lineEnd().length())
                : text;
    }

    byte[] encode(String text) {
        return ((is(Trait.MARK) ? "\uFEFF" : "") + text).getBytes(Charset.forName(encoding));
    }

    /** The parts that make up the file, each of which is whole in itself. */
    List<byte[]> members() throws IOException {
        byte[] all = encode(text());
        if (!is(Trait.GZIP)) {
            return List.of(all);
        }
        int first = encode(before(rows.size() / 2)).length;
        return is(Trait.TWO_MEMBERS)
                ? List.of(gzip(Arrays.copyOf(all, first)), gzip(Arrays.copyOfRange(all, first, all.length)))
                : List.of(gzip(all));
    }

    int length(String value) {
        return is(Trait.WIDTHS_IN_BYTES)
                ? value.getBytes(Charset.forName(encoding)).length
                : value.codePointCount(0, value.length());
    }

    static boolean isNumber(String column) {
        return column.startsWith("n");
    }

    @Override
    public String toString() {
        return "%s in %s, %s: %s"
                .formatted(
                        form,
                        encoding,
                        Stream.of(Trait.values()).filter(this::is).toList(),
                        text().replace("\r", "<CR>").replace("\n", "<LF>").replace("\t", "<TAB>"));
    }

    private List<String> row(Random random) {
        boolean allNull = random.nextInt(8) == 0;
        List<String> values = new ArrayList<>();
        for (String column : columns) {
            boolean isNull = allNull || random.nextInt(6) == 0;
            values.add(isNull ? null : isNumber(column) ? "" + (random.nextInt(200_000) - 999) : value(random));
        }
        return values;
    }

    /** A fixed-width field has no way to hold a line end, empty text, or blanks at its ends. */
    private String value(Random random) {
        String value = random.ints(random.nextInt(4), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .filter(Charset.forName(encoding).newEncoder()::canEncode)
                .collect(Collectors.joining());
        return form == Form.FIXED && value.matches("(?s)| .*|.* |.*\n.*") ? value(random) : value;
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        }
        return packed.toByteArray();
    }

    @SafeVarargs
    private static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
