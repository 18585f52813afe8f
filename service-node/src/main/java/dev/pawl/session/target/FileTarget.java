package dev.pawl.session.target;

import dev.pawl.definition.FileName;
import dev.pawl.definition.Layout;
import dev.pawl.definition.Target;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.ColumnStyles;
import dev.pawl.session.rows.Conversion;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.source.SourceFiles;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Loads;
import dev.pawl.wire.StagedFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file that a session writes. It is staged whole under a hidden name beside its own, and then renamed, so readers see
 * the old file or the new one; and since the rename uses the staged file up, it happens once.
 */
public final class FileTarget {
    private static final String LINK = "staged-";

    private final Context context;
    private final Target.File definition;
    private final int position;
    private final Path file;

    /**
     * The attempt that publishes a file.
     *
     * @param inherited another attempt staged it
     */
    public record Publication(Loads.Load load, int partition, long token, boolean inherited) {}

    /** @param position among the session's targets */
    public FileTarget(Context context, Target.File definition, int position) {
        this.context = context;
        this.definition = definition;
        this.position = position;
        this.file = TargetPaths.of(context, definition);
    }

    /** Deletes the files that an attempt staged and did not publish. Its directory holds a link to each. */
    public static void removeStaged(Path attemptDirectory) throws IOException {
        for (Path link : DurableFiles.list(attemptDirectory)) {
            if (Files.isSymbolicLink(link)) {
                Files.deleteIfExists(Files.readSymbolicLink(link));
            }
        }
    }

    /** Gives rows the declared columns, if there are any, and rejects those that the file cannot hold. */
    public RowStream fit(RowStream rows, ColumnStyles styles, RejectSink rejects) {
        Layout layout = definition.layout();
        List<Field> declared = Context.fields(layout.columns(), definition.place());
        List<String> given = Field.names(rows.fields());
        boolean fixed = layout.format() == Layout.Format.FIXED;
        int[] origins = declared.stream()
                .mapToInt(field -> Field.find(given, field.name()))
                .toArray();
        if (IntStream.of(origins).anyMatch(origin -> origin < 0) || (fixed && declared.size() != given.size())) {
            throw new SessionException("%s: the file's columns are %s, but the rows have %s"
                    .formatted(definition.place(), Field.names(declared), given));
        }
        // Declared columns give the order only when they are all there.
        int[] order = declared.size() == given.size()
                ? origins
                : IntStream.range(0, given.size()).toArray();
        List<Integer> typed = IntStream.of(origins).boxed().toList();
        List<Field> fields = IntStream.of(order)
                .mapToObj(at -> typed.contains(at)
                        ? declared.get(typed.indexOf(at))
                        : rows.fields().get(at))
                .toList();
        Conversion conversion = new Conversion(fields, styles, at -> order[at]);
        TextEncoding encoding = TextEncoding.of(layout, context.style(layout), FileName.of(file), fields);
        return rows.map(fields, (Batch batch) -> {
            SortedMap<Integer, String> faults = new TreeMap<>();
            Batch fitted = conversion.apply(batch.project(order), faults);
            for (int row = 0; encoding.mayRefuse() && row < batch.size(); row++) {
                String fault = encoding.fault(fitted, row);
                if (!fault.isEmpty()) {
                    faults.putIfAbsent(row, fault);
                }
            }
            return Conversion.without(faults, fitted, batch, rejects);
        });
    }

    /**
     * Writes and syncs the whole new file.
     *
     * @param unique sets this attempt's file apart from those of all others
     */
    public StagedFile stage(RowStream rows, Path attemptDirectory, String unique) throws IOException {
        Path real = realPath();
        Path directory = DurableFiles.createDirectories(Objects.requireNonNull(real.getParent()));
        Path staged = directory.resolve(".pawl-" + unique + "-" + position);
        Files.createSymbolicLink(attemptDirectory.resolve(LINK + position), staged);
        Files.createFile(staged);
        StagedFile.Builder described = StagedFile.newBuilder().setPath(staged.toString());
        if (Files.exists(real) && definition.append()) {
            described.setAppendedTo(SourceFiles.version(real));
        }
        write(described.getAppendedTo().getSize() > 0, rows, staged);
        DurableFiles.sync(directory);
        return described.setSize(Files.size(staged)).setCrc32C(checksum(staged)).build();
    }

    /**
     * Renames the staged file that the manifest names, unless an earlier attempt did.
     *
     * @param rows those that were staged, for an append to a file that has changed since; null if they were not kept
     */
    public void publish(StagedFile staged, @Nullable RowStream rows, Publication by) throws IOException {
        Path path = Path.of(staged.getPath());
        try {
            try (LockedFile locked = LockedFile.of(context, file)) {
                long size = Files.size(path);
                boolean unchanged =
                        staged.hasAppendedTo() ? SourceFiles.isCurrent(staged.getAppendedTo()) : !Files.exists(file);
                if (definition.append() && (!unchanged || size != staged.getSize())) {
                    stageAgain(path, rows, by);
                } else if (size != staged.getSize() || (by.inherited() && checksum(path) != staged.getCrc32C())) {
                    throw SpoolReader.damaged(path, "is not as it was staged");
                }
                by.load().touch(position, by.partition(), by.token());
                DurableFiles.rename(path, realPath());
            }
        } catch (NoSuchFileException gone) {
            if (Files.exists(path) || !by.load().isTouched(position, by.partition())) {
                throw SpoolReader.damaged(path, "is missing");
            }
            DurableFiles.sync(Objects.requireNonNull(path.getParent()));
        }
    }

    /** In place, since that the staged file is still there is what says that the rows are not in the target yet. */
    private void stageAgain(Path staged, @Nullable RowStream rows, Publication by) throws IOException {
        if (rows == null) {
            throw new SessionException(context.show(file) + " has changed since the rows were appended to a copy"
                    + " of it, and is left alone; recover with --restart-task to append to it as it is now");
        }
        by.load().checkLive();
        context.log(context.show(file) + " has changed meanwhile; the rows are appended to it as it is now");
        write(Files.exists(file) && Files.size(file) > 0, rows, staged);
    }

    private void write(boolean keepsOld, RowStream rows, Path staged) throws IOException {
        if (Files.exists(file)) {
            Files.setPosixFilePermissions(staged, Files.getPosixFilePermissions(file));
        }
        new FileContent(context, definition.layout(), file).write(keepsOld ? file : null, rows, staged);
        DurableFiles.sync(staged);
    }

    /** Where the target is a link, it is the file behind it that is replaced. */
    private Path realPath() throws IOException {
        if (Files.exists(file) && !Files.isRegularFile(file)) {
            throw new SessionException(definition.place() + ": " + file + " is not an ordinary file");
        }
        return Files.exists(file) ? file.toRealPath() : file;
    }

    private static int checksum(Path path) throws IOException {
        CRC32C crc = new CRC32C();
        try (InputStream in = new CheckedInputStream(Files.newInputStream(path), crc)) {
            in.transferTo(OutputStream.nullOutputStream());
        }
        return (int) crc.getValue();
    }
}
