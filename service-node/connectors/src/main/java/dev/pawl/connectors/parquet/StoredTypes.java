package dev.pawl.connectors.parquet;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.DataType.Kind;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds for each column of several Parquet files a type that holds the values of all, whichever is read first. */
public final class StoredTypes {
    private static final int WIDEST_DECIMAL = 38;
    private static final Set<Kind> EXACT = EnumSet.of(Kind.INTEGER, Kind.DECIMAL);
    private static final Set<Kind> FLOATING = EnumSet.of(Kind.REAL, Kind.DOUBLE);

    private record Stored(InputFile file, Field field) {}

    private StoredTypes() {}

    /** @param declared columns whose type is settled already; they are left out */
    static List<Field> common(SourceSpec source, List<InputFile> files, List<Field> declared) throws IOException {
        try (ParquetFiles.Survey survey =
                new ParquetFiles.Survey(source.engines().start())) {
            Map<String, List<Stored>> columns = new LinkedHashMap<>();
            for (InputFile file : files) {
                source.host().checkStop();
                List<Field> fields = survey.fields(file);
                List<String> earlier = List.copyOf(columns.keySet());
                for (Field field : fields) {
                    int same = Field.find(earlier, field.name());
                    columns.computeIfAbsent(same < 0 ? field.name() : earlier.get(same), name -> new ArrayList<>())
                            .add(new Stored(file, field));
                }
            }
            List<Field> common = new ArrayList<>();
            for (Map.Entry<String, List<Stored>> column : columns.entrySet()) {
                if (Field.find(Field.names(declared), column.getKey()) < 0) {
                    common.add(new Field(column.getKey(), common(withValues(survey, column.getValue()))));
                }
            }
            return common;
        }
    }

    /** Writers give any type to a column that is all NULL, so where types differ, such a file has no say. */
    private static List<Stored> withValues(ParquetFiles.Survey survey, List<Stored> all) throws IOException {
        if (all.stream().map(each -> each.field().type()).distinct().count() == 1) {
            return all;
        }
        List<Stored> filled = new ArrayList<>();
        for (Stored each : all) {
            if (survey.hasValue(each.file(), each.field().name())) {
                filled.add(each);
            }
        }
        return filled.isEmpty() ? all.subList(0, 1) : filled;
    }

    private static DataType common(List<Stored> all) {
        Stored first = all.get(0);
        DataType common = first.field().type();
        for (Stored other : all) {
            common = holdingBoth(common, other.field().type())
                    .orElseThrow(() -> new SessionException(
                            "%s is %s in %s, but %s in %s; give it one type in the source's columns"
                                    .formatted(
                                            first.field().name(),
                                            first.field().type(),
                                            first.file().name(),
                                            other.field().type(),
                                            other.file().name())));
        }
        return common;
    }

    private static Optional<DataType> holdingBoth(DataType one, DataType other) {
        if (one.includes(other) || other.includes(one)) {
            return Optional.of(one.includes(other) ? one : other);
        }
        Set<Kind> kinds = EnumSet.of(one.kind(), other.kind());
        if (FLOATING.containsAll(kinds)) {
            return Optional.of(DataType.DOUBLE);
        }
        if (kinds.equals(EnumSet.of(Kind.DATE, Kind.TIMESTAMP))) {
            return Optional.of(DataType.TIMESTAMP);
        }
        if (!kinds.stream().allMatch(kind -> EXACT.contains(kind) || FLOATING.contains(kind))) {
            return Optional.empty();
        }
        int scale = Math.max(one.scale(), other.scale());
        int digits = Math.max(wholeDigits(one), wholeDigits(other)) + scale;
        return Optional.of(digits <= WIDEST_DECIMAL ? DataType.decimal(digits, scale) : DataType.NUMERIC);
    }

    private static int wholeDigits(DataType number) {
        if (number.precision() == 0) {
            return WIDEST_DECIMAL + 1;
        }
        return number.kind() == Kind.INTEGER
                ? Long.toUnsignedString(1L << (number.precision() - 1)).length()
                : number.precision() - number.scale();
    }
}
