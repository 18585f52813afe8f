package dev.pawl.session.batch;

import dev.pawl.ids.FenceToken;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.file.FileTarget;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.session.spool.SpoolWriter;
import dev.pawl.spi.Outage;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Frame;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.NamedStagedFile;
import dev.pawl.wire.NamedStagedFileOrBuilder;
import dev.pawl.wire.SpooledBatch;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * A target with a file for each value of a column. Its rows are spooled in batches of one name each, so that memory
 * does not grow with them and each file keeps their order. All files are staged before the seal, and published after
 * it.
 */
record SplitFiles(SessionAttempt attempt, FileTarget directory, int position) {
    private static final int MOST_FILES = 10_000;
    private static final long GATHERED_BYTES = 32 << 20;

    private record Part(FileTarget file, NamedStagedFile.Builder described, List<Batch> gathered) {}

    SpooledTarget.Builder store(RowStream rows, ColumnStyles styles, Frame frame, RejectSink rejects)
            throws IOException {
        int column = nameColumn(rows.fields())
                .orElseThrow(() -> new SessionException("%s: file-name-column is %s, but the rows have %s"
                        .formatted(place(), directory.definition().fileNameColumn(), Field.names(rows.fields()))));
        int[] others = others(rows.fields(), column);
        if (others.length == 0) {
            throw new SessionException(place() + ": the rows have only the files' names, and nothing to write in them");
        }
        List<Field> given = IntStream.of(others).mapToObj(rows.fields()::get).toList();
        ColumnStyles own = new ColumnStyles() {
            @Override
            public ZoneId zone() {
                return styles.zone();
            }

            @Override
            public TextStyle of(int at, Field wanted) {
                return styles.of(at < 0 ? at : others[at], wanted);
            }
        };
        Map<String, Part> parts = new TreeMap<>();
        SpooledTarget.Builder spooled;
        try (SpoolWriter spool = new SpoolWriter(
                ownDirectory(),
                position,
                directory.fit(RowStream.of(given, List.of()), own, rejects).fields(),
                attempt.context().settings().freeSpaceReserve())) {
            long bytes = 0;
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                attempt.context().checkStop();
                bytes += gather(batch, column, parts, rejects);
                if (bytes > GATHERED_BYTES) {
                    write(parts.values(), given, own, rejects, spool);
                    bytes = 0;
                }
            }
            write(parts.values(), given, own, rejects, spool);
            spooled = spool.finish();
        }
        SpooledTarget all = spooled.build();
        for (Part part : parts.values()) {
            Frame lines = new Frame(linesOf(part, frame.first()), linesOf(part, frame.last()));
            spooled.addFiles(part.described()
                    .setStaged(Spooler.stage(attempt, part.file(), rowsOf(ownDirectory(), all, part.described()), lines)
                            .getStaged()));
        }
        return spooled;
    }

    /** The files that are no longer staged must be the first ones, or something else has removed them. */
    void publish(Manifest manifest, FileTarget.Publication by) throws IOException {
        SpooledTarget all = manifest.getTargets(position);
        boolean seenStaged = !by.load().isTouched(position, by.partition());
        for (NamedStagedFile file : by.inherited() ? all.getFilesList() : List.<NamedStagedFile>of()) {
            boolean staged = Outage.rideOut(attempt.context(), () -> directory.isStaged(file.getStaged()));
            if (!staged && seenStaged) {
                throw SpoolReader.damaged("the staged copy of " + file.getName(), "is missing");
            }
            seenStaged |= staged;
        }
        if (all.getFilesCount() > 1 && !by.load().isTouched(position, by.partition())) {
            // Should every file that is left be removed, this one shows it.
            Outage.rideOut(attempt.context(), () -> {
                directory.markIfStaged(all.getFiles(all.getFilesCount() - 1).getStaged(), by);
                return true;
            });
        }
        Path spool = by.load().attemptDirectory(new FenceToken(manifest.getToken()));
        for (NamedStagedFile file : all.getFilesList()) {
            Outage.rideOut(attempt.context(), () -> {
                directory.part(file.getName(), 0).publish(file.getStaged(), rowsOf(spool, all, file), by);
                return true;
            });
        }
    }

    /** Gives about the bytes that it has added. */
    private long gather(Batch batch, int column, Map<String, Part> parts, RejectSink rejects) {
        Map<String, IntStream.Builder> byName = new HashMap<>();
        for (int row = 0; row < batch.size(); row++) {
            byName.computeIfAbsent(name(batch, column, row), name -> IntStream.builder())
                    .add(row);
        }
        SortedMap<Integer, String> faults = new TreeMap<>();
        Batch content = batch.project(others(batch.fields(), column));
        byName.forEach((name, rows) -> {
            String fault = parts.containsKey(name) ? "" : FileTarget.whyNoName(name);
            if (!fault.isEmpty()) {
                rows.build()
                        .forEach(row -> faults.put(
                                row,
                                new BadValue(fault)
                                        .about(batch.fields().get(column).name(), name)));
                return;
            }
            parts.computeIfAbsent(
                            name,
                            absent -> new Part(
                                    directory.part(name, parts.size()),
                                    NamedStagedFile.newBuilder().setName(name),
                                    new ArrayList<>()))
                    .gathered()
                    .add(content.select(rows.build().toArray()));
            if (parts.size() > MOST_FILES) {
                throw new SessionException(place() + ": the rows name more than the limit of " + MOST_FILES + " files");
            }
        });
        Conversion.without(faults, batch, batch, rejects);
        return batch.byteCount()
                + (16L * batch.size() + 200L * byName.size()) * batch.fields().size();
    }

    private static void write(
            Collection<Part> parts, List<Field> given, ColumnStyles styles, RejectSink rejects, SpoolWriter spool)
            throws IOException {
        for (Part part : parts) {
            RowStream fitted = part.file().fit(RowStream.of(given, Batch.joined(part.gathered())), styles, rejects);
            part.gathered().clear();
            for (Batch batch = fitted.next(); batch != null; batch = fitted.next()) {
                if (batch.size() > 0) {
                    part.described().addBatches(spool.batchCount());
                    spool.write(batch);
                }
            }
        }
    }

    /** Lines that have the column too are for the file that it names. */
    private List<Batch> linesOf(Part part, List<Batch> lines) {
        return lines.stream()
                .map(batch -> nameColumn(batch.fields())
                        .map(column -> batch.filter(row -> name(batch, column, row)
                                        .equals(part.described().getName()))
                                .project(others(batch.fields(), column)))
                        .orElse(batch))
                .toList();
    }

    private RowStream rowsOf(Path spool, SpooledTarget all, NamedStagedFileOrBuilder file) {
        List<SpooledBatch> own =
                file.getBatchesList().stream().map(all::getBatches).toList();
        return SpoolReader.open(
                spool,
                position,
                SpooledTarget.newBuilder()
                        .addAllColumns(all.getColumnsList())
                        .addAllBatches(own)
                        .setRows(own.stream().mapToLong(SpooledBatch::getRows).sum())
                        .build());
    }

    private Optional<Integer> nameColumn(List<Field> fields) {
        return Optional.of(Field.find(
                        Field.names(fields),
                        Objects.requireNonNull(directory.definition().fileNameColumn())))
                .filter(column -> column >= 0);
    }

    private static int[] others(List<Field> fields, int column) {
        return IntStream.range(0, fields.size()).filter(at -> at != column).toArray();
    }

    private static String name(Batch batch, int column, int row) {
        return batch.column(column).isNull(row) ? "" : ValueWriter.PLAIN.text(batch.column(column), row);
    }

    private Path ownDirectory() {
        return attempt.load().attemptDirectory(attempt.token());
    }

    private Place place() {
        return directory.definition().place();
    }
}
