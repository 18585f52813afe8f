package dev.pawl.spi.contract;

import com.google.common.collect.Lists;
import dev.pawl.spi.Host;
import dev.pawl.spi.Place;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Frame;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.OutputFile;
import dev.pawl.spi.format.SourceColumns;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.CheckedRows;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads single files with a format, outside any session. A value is given and shown as its plain text, or
 * null.
 *
 * @param engines for a format that needs DuckDB
 */
public record FormatTrial(Format format, Host host, String name, Layout layout, SqlEngine.Starter engines) {
    private static final Place PLACE = new Place("trial.yaml", 1);

    /** @param rejects each with its place and its reason */
    public record Reading(List<Field> fields, List<List<@Nullable String>> rows, List<String> rejects) {}

    private record TrialFile(String name, Path local) implements InputFile {
        @Override
        public long size() throws IOException {
            return Files.size(local);
        }

        @Override
        public InputStream open() throws IOException {
            return Files.newInputStream(local);
        }
    }

    public FormatTrial(Format format, Host host, String name, Layout layout) {
        this(format, host, name, layout, () -> {
            throw new IOException("this trial has no SQL engine");
        });
    }

    /** Whether the format says that it cannot hold the row. */
    public boolean refuses(List<@Nullable String> row) {
        return writer().mayRefuse() && !writer().fault(batch(List.of(row)), 0).isEmpty();
    }

    /** @param before the file to append to */
    public byte[] write(byte @Nullable [] before, List<List<@Nullable String>> rows) throws IOException {
        Path file = host.scratchFile();
        List<Batch> batches =
                Lists.partition(rows, Batch.ROWS).stream().map(this::batch).toList();
        writer().write(before == null ? null : input(before), RowStream.of(fields(), batches), new OutputFile() {
            @Override
            public OutputStream open() throws IOException {
                return Files.newOutputStream(file);
            }

            @Override
            public Path local() {
                return file;
            }
        });
        return Files.readAllBytes(file);
    }

    public Reading read(byte[] content) throws IOException {
        return read(content, false);
    }

    public Reading read(byte[] content, boolean allowsEmpty) throws IOException {
        InputFile file = input(content);
        List<List<@Nullable String>> rows = new ArrayList<>();
        List<String> rejects = new ArrayList<>();
        SourceSpec source = new SourceSpec(
                host,
                PLACE,
                layout,
                new SourceColumns(fields(), List.of(), Expected.NOTHING),
                List.of(file),
                List.of(file),
                false,
                allowsEmpty,
                (place, reason, row) -> rejects.add(place + ": " + reason),
                engines);
        try (RowStream stream = format.reader(source)
                .open(file)
                .<RowStream>map(read -> new CheckedRows(read, format.name(), name))
                .orElseGet(() -> RowStream.of(fields(), List.of()))) {
            for (Batch batch = stream.next(); batch != null; batch = stream.next()) {
                rows.addAll(batch.texts());
            }
            return new Reading(stream.fields(), rows, rejects);
        } finally {
            Files.delete(file.local());
        }
    }

    private List<Field> fields() {
        return DeclaredColumn.fields(layout.columns(), PLACE);
    }

    private FormatWriter writer() {
        return format.writer(
                new TargetSpec(host, PLACE, name, new FileName(name), layout, Frame.NONE, engines), fields());
    }

    private Batch batch(List<List<@Nullable String>> rows) {
        Batch.Builder batch = new Batch.Builder(fields());
        for (List<@Nullable String> row : rows) {
            for (int at = 0; at < row.size(); at++) {
                String text = row.get(at);
                if (text == null) {
                    batch.column(at).addNull();
                } else {
                    ValueReader.PLAIN.read(text, batch.column(at));
                }
            }
            batch.endRow(batch.size() + 1L, 0);
        }
        return batch.build("row ");
    }

    private InputFile input(byte[] content) throws IOException {
        return new TrialFile(name, Files.write(host.scratchFile(), content));
    }
}
