package dev.pawl.connectors.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextInput;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * JSON objects as records: those of one array, or objects that follow each other. A number keeps the digits that it
 * was written with, and an array or object inside a row becomes its JSON text.
 */
final class JsonRecords extends Records {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(DelimitedRecords.MAX_RECORD_BYTES)
                    .build())
            .build();

    private static final byte[] MARK = "\uFEFF".getBytes(StandardCharsets.UTF_8);

    /** The positions of the keys that the record at hand has, with a value or with null. */
    final BitSet keys = new BitSet();

    /** Whether an array has been seen around the rows, which shows that the file is whole even without any. */
    boolean hasArray;

    /** The source's style would take the point of a JSON number for a thousands separator. */
    boolean pointGroupsDigits;

    private final String file;
    private final Map<String, Integer> positions;
    /** With one object on each line, a malformed one is only a reject. */
    private final @Nullable DelimitedRecords lines;

    private final @Nullable JsonParser whole;
    private final ByteSink values = new ByteSink();
    private final FlatLine flat = new FlatLine();

    /** @param positions of each key; one that it lacks is added */
    JsonRecords(InputStream in, String file, Map<String, Integer> positions) throws IOException {
        this(null, JSON.createParser(in), file, positions);
    }

    /** For one object on each line. */
    JsonRecords(DelimitedRecords lines, String file, Map<String, Integer> positions) {
        this(lines, null, file, positions);
    }

    private JsonRecords(
            @Nullable DelimitedRecords lines, @Nullable JsonParser whole, String file, Map<String, Integer> positions) {
        this.file = file;
        this.positions = positions;
        this.lines = lines;
        this.whole = whole;
    }

    @Override
    public boolean next() throws IOException {
        fault = null;
        return lines != null ? nextLine(lines) : nextOfWhole(Objects.requireNonNull(whole));
    }

    @Override
    public boolean isKeyed() {
        return true;
    }

    @Override
    public boolean isBlank() {
        return false;
    }

    @Override
    public String text() {
        if (lines != null) {
            return lines.text();
        }
        StringJoiner text = new StringJoiner(", ");
        positions.forEach((key, position) -> text.add(key + ": " + (quoted[position] ? field(position) : "null")));
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        Objects.<Closeable>requireNonNullElse(lines, whole).close();
    }

    private boolean nextLine(DelimitedRecords from) throws IOException {
        do {
            if (!from.next()) {
                return false;
            }
        } while (from.isBlankFrom(0));
        line = from.line;
        ended = from.ended;
        // Files that were joined each bring their byte-order mark.
        from.starts[0] += Arrays.equals(from.bytes, from.starts[0], from.starts[0] + MARK.length, MARK, 0, MARK.length)
                ? MARK.length
                : 0;
        if (!pointGroupsDigits && flat.read(from.bytes, from.starts[0], from.ends[0]) && takeFlat(from.bytes)) {
            return true;
        }
        try (JsonParser parser = JSON.createParser(from.bytes, from.starts[0], from.ends[0] - from.starts[0])) {
            parser.nextToken();
            readObject(parser);
            if (parser.nextToken() != null) {
                fault = "there is more on the line than one object";
            }
        } catch (JsonProcessingException e) {
            fault = describe(e);
        }
        return true;
    }

    private boolean nextOfWhole(JsonParser whole) throws IOException {
        try {
            JsonToken token = whole.nextToken();
            while (token == JsonToken.END_ARRAY
                    || (token == JsonToken.START_ARRAY
                            && whole.getParsingContext().getNestingDepth() == 1)) {
                hasArray = true;
                token = whole.nextToken();
            }
            if (token == null) {
                return false;
            }
            line = whole.currentTokenLocation().getLineNr();
            readObject(whole);
            return true;
        } catch (JsonProcessingException e) {
            throw new SessionException(file + ":" + whole.currentLocation().getLineNr() + ": " + describe(e));
        }
    }

    private void readObject(JsonParser parser) throws IOException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            boolean isList = lines != null && parser.currentToken() == JsonToken.START_ARRAY;
            throw new JsonParseException(
                    parser,
                    "each row must be an object" + (isList ? "; a file with an array of them ends in .json" : ""));
        }
        values.truncate(0);
        clear();
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            int position = positionOf(key);
            if (keys.get(position)) {
                fault = "it has the key " + key + " twice";
            }
            keys.set(position);
            if (parser.nextToken() != JsonToken.VALUE_NULL) {
                starts[position] = values.size();
                String text = parser.currentToken().isScalarValue() ? parser.getText() : nested(parser);
                if (text.codePoints().anyMatch(point -> Character.getType(point) == Character.SURROGATE)) {
                    fault = key + " has half of a surrogate pair, which is no character";
                }
                values.put(text);
                checkSize(values.size());
                if (pointGroupsDigits && parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT) {
                    fault = key
                            + " is a JSON number, whose point is no thousands separator; remove thousands-separator";
                }
                ends[position] = values.size();
                quoted[position] = true;
            }
        }
        bytes = values.array();
    }

    static void checkKeys(String file, int keys) {
        if (keys > MAX_FIELDS) {
            throw new SessionException(file + " has more than the limit of " + MAX_FIELDS + " different keys");
        }
    }

    /** False if it has a key twice. */
    private boolean takeFlat(byte[] line) {
        clear();
        for (int at = 0; at < flat.count; at++) {
            int position = positionOf(flat.keys[at]);
            if (keys.get(position)) {
                return false;
            }
            keys.set(position);
            if (flat.starts[at] >= 0) {
                starts[position] = flat.starts[at];
                ends[position] = flat.ends[at];
                quoted[position] = true;
            }
        }
        bytes = line;
        return true;
    }

    private void clear() {
        keys.clear();
        Arrays.fill(starts, 0, count, 0);
        Arrays.fill(ends, 0, count, 0);
        Arrays.fill(quoted, 0, count, false);
    }

    private int positionOf(String key) {
        Integer position = positions.get(key);
        if (position == null) {
            position = positions.size();
            checkKeys(file, position + 1);
            positions.put(key, position);
        }
        while (count < positions.size()) {
            add(0, 0, false);
        }
        return position;
    }

    private String nested(JsonParser parser) throws IOException {
        StringWriter text = new StringWriter();
        int depth = parser.getParsingContext().getNestingDepth();
        try (JsonGenerator copy = JSON.createGenerator(text)) {
            copy.copyCurrentEvent(parser);
            while (parser.getParsingContext().getNestingDepth() >= depth) {
                if (parser.nextToken().isNumeric()) {
                    copy.writeNumber(parser.getText());
                } else {
                    copy.copyCurrentEvent(parser);
                }
                checkSize(values.size() + text.getBuffer().length());
            }
        }
        return text.toString();
    }

    private void checkSize(int rowBytes) {
        if (rowBytes > DelimitedRecords.MAX_RECORD_BYTES) {
            throw new SessionException(("%s:%d: the row is larger than the limit of %d MiB; rows are the objects of"
                            + " the outermost array, so take them out of any object around it")
                    .formatted(file, line, DelimitedRecords.MAX_RECORD_BYTES >> 20));
        }
    }

    private static String describe(JsonProcessingException e) {
        return e.getOriginalMessage().contains("UTF-8")
                ? TextInput.NOT_UTF_8
                : "malformed JSON: "
                        + e.getOriginalMessage()
                                .replaceFirst("(?s) ?\\([^(]*\\[Source.*", "")
                                .replaceFirst(", from `.*`|: enable `.*| \\(not recognized as.*", "");
    }
}
