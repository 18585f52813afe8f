package dev.pawl.connectors.parquet;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads Parquet files, with the types that they have together. */
final class ParquetReader implements FormatReader {
    private final SourceSpec source;
    private final List<Field> declared;
    private @Nullable List<Field> storedTypes;

    ParquetReader(SourceSpec source) {
        this.source = source;
        this.declared = source.columns().declared();
    }

    @Override
    public Optional<RowStream> open(InputFile file) throws IOException {
        if (file.size() == 0 && !source.allowsEmpty()) {
            throw file.empty();
        }
        return file.size() == 0 ? Optional.empty() : Optional.of(rows(file));
    }

    @Override
    public Field typed(Field field) throws IOException {
        if (storedTypes == null) {
            List<InputFile> stored = new ArrayList<>();
            for (InputFile file : source.mixed() || source.all().size() < 2 ? List.<InputFile>of() : source.all()) {
                if (file.size() > 0) {
                    stored.add(file);
                }
            }
            storedTypes = stored.isEmpty() ? List.of() : StoredTypes.common(source, stored, declared);
        }
        int position = Field.find(Field.names(storedTypes), field.name());
        return position < 0
                ? field
                : new Field(field.name(), storedTypes.get(position).type());
    }

    private RowStream rows(InputFile file) throws IOException {
        RowStream stored = ParquetFiles.read(source, file);
        try {
            List<Field> fields = new ArrayList<>();
            for (Field field : stored.fields()) {
                fields.add(source.mixed() ? asInText(field, file) : typed(field));
            }
            for (Field field : declared) {
                int position = Field.find(Field.names(fields), field.name());
                if (position >= 0) {
                    fields.set(position, field);
                } else if (!source.columns().isOptional(field.name())) {
                    throw new SessionException(source.place() + ": " + file.name() + " has no column " + field.name());
                }
            }
            source.columns().note(fields);
            Conversion conversion = new Conversion(fields, source.style());
            return stored.map(fields, (Batch batch) -> conversion.apply(batch, source.rejects()));
        } catch (IOException | RuntimeException e) {
            stored.close();
            throw e;
        }
    }

    /** Beside text files, a Parquet column has the type that theirs has. */
    private Field asInText(Field stored, InputFile file) {
        Field field = source.columns().field(stored.name());
        boolean styled = !source.style().equals(TextStyle.in(source.host().zone()));
        if (styled && field.type().equals(DataType.TEXT) && !stored.type().isBytes() && !declared.contains(field)) {
            throw new SessionException(
                    "%s is %s in %s, but text in the source's other files; give it one type in columns"
                            .formatted(stored.name(), stored.type(), file.name()));
        }
        return field;
    }
}
