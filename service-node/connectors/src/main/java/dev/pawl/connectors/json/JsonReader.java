package dev.pawl.connectors.json;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.ParallelRows;
import dev.pawl.spi.text.TextInput;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.TextRows;
import dev.pawl.spi.text.TextTable;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Reads JSON files, each with the keys of all. */
final class JsonReader implements FormatReader {
    private final SourceSpec source;
    private @Nullable JsonKeys known;

    JsonReader(SourceSpec source) {
        this.source = source;
    }

    @Override
    public Optional<RowStream> open(InputFile file) throws IOException {
        return TextInput.parse(file, source.layout(), in -> rows(in, file));
    }

    private Optional<RowStream> rows(TextInput in, InputFile file) throws IOException {
        JsonKeys keys = keys();
        if (keys.isAllowedEmpty(file)) {
            return Optional.empty();
        }
        String name = file.name();
        List<String> names = keys.names();
        Map<String, Integer> positions = new LinkedHashMap<>();
        names.forEach(key -> positions.put(key, positions.size()));
        List<Field> fields = keys.anyRowIsWellFormed()
                ? source.columns().named(names, name, "")
                : source.columns().assumed();
        if (keys.anyRowIsWellFormed()
                && fields.isEmpty()
                && source.columns().lackedBy(fields).isEmpty()) {
            throw new SessionException(name + " has rows, but none has a key; name their columns in optional-columns");
        }

        TextTable table = new TextTable(name, List.of(), fields, new TextLayout(source.layout()), null, false, false);
        if (!JsonFiles.isByLine(file.fileName())) {
            return Optional.of(rows(new JsonRecords(in.text(), name, positions), table, source.rejects()));
        }
        DelimitedRecords lines = DelimitedRecords.lines(in.text(), name);
        BiFunction<DelimitedRecords, RejectSink, TextRows> reader =
                (some, rejects) -> rows(new JsonRecords(some, name, new LinkedHashMap<>(positions)), table, rejects);
        return Optional.of(
                file.size() >= ParallelRows.FROM_BYTES
                        ? new ParallelRows(lines, reader, source.rejects())
                        : reader.apply(lines, source.rejects()));
    }

    private TextRows rows(JsonRecords records, TextTable table, RejectSink rejects) {
        records.pointGroupsDigits = source.style().thousandsSeparator().equals(".");
        return new TextRows(records, table, source, rejects);
    }

    private JsonKeys keys() throws IOException {
        if (known == null) {
            JsonKeys keys = new JsonKeys(source);
            for (InputFile each : source.files()) {
                keys.lookAt(each);
            }
            keys.requireAlike();
            known = keys;
        }
        return known;
    }
}
