package dev.pawl.connectors.parquet;

import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import java.util.List;

/** Parquet, which DuckDB reads and writes. */
public final class Parquet implements Format {
    @Override
    public String name() {
        return "parquet";
    }

    @Override
    public String title() {
        return "Parquet";
    }

    @Override
    public List<String> extensions() {
        return List.of("parquet");
    }

    @Override
    public boolean storesTypes() {
        return true;
    }

    @Override
    public boolean isCompressedInside() {
        return true;
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return new ParquetReader(source);
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        return (before, rows, file) -> ParquetFiles.write(target, before, rows, file.local());
    }
}
