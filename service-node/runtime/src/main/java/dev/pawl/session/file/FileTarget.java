package dev.pawl.session.file;

import dev.pawl.definition.Target;
import dev.pawl.ids.FenceToken;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.OutputFile;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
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
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file that a session writes. It is staged whole, and then published, so readers see the old file or the new one; and
 * since that uses the staged file up, it happens once. */
public final class FileTarget {
    private static final String LINK = "staged-";

    private final SessionContext context;
    private final Target.File definition;
    private final int position;
    private final StoredFile file;
    private final FileTree tree;
    private final Format format;

    /**
     * The attempt that publishes a file.
     *
     * @param inherited another attempt staged it
     */
    public record Publication(Loads.Load load, int partition, FenceToken token, boolean inherited) {}

    /** @param position among the session's targets */
    public FileTarget(SessionContext context, Target.File definition, int position) {
        this.context = context;
        this.definition = definition;
        this.position = position;
        this.file = TargetPaths.of(context, definition);
        this.tree = file.place().tree();
        this.format = context.connectors().format(file.fileName(), definition.layout());
    }

    /**
     * Deletes the files that an attempt staged and did not publish. Its directory holds a link to each, whose name ends
     * in the connection.
     */
    public static void removeStaged(SessionContext context, Path attemptDirectory) throws IOException {
        for (Path link : DurableFiles.list(attemptDirectory)) {
            if (Files.isSymbolicLink(link)) {
                String connection = String.valueOf(link.getFileName()).replaceFirst("^[^@]*@?", "");
                new FilePlace(context, connection)
                        .tree()
                        .remove(Files.readSymbolicLink(link).toString());
            }
        }
    }

    public StoredFile file() {
        return file;
    }

    public Format format() {
        return format;
    }

    /** Gives rows the declared columns, if there are any, and rejects those that the file cannot hold. */
    public RowStream fit(RowStream rows, ColumnStyles styles, RejectSink rejects) {
        List<Field> declared = DeclaredColumn.fields(definition.layout().columns(), definition.place());
        List<String> given = Field.names(rows.fields());

        int[] origins = declared.stream()
                .mapToInt(field -> Field.find(given, field.name()))
                .toArray();
        if (IntStream.of(origins).anyMatch(origin -> origin < 0)) {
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
        FormatWriter encoding = writer(fields);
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
     * Writes the whole new file, durably.
     *
     * @param unique sets this attempt's file apart from those of all others
     */
    public StagedFile stage(RowStream rows, Path attemptDirectory, String unique) throws IOException {
        String staged = tree.stagingName(file.path(), unique + "-" + position);
        String connection = file.place().connection();
        Path link = attemptDirectory.resolve(LINK + position + (connection.isEmpty() ? "" : "@" + connection));
        Files.deleteIfExists(link);
        Files.createSymbolicLink(link, Path.of(staged));
        StagedFile.Builder described = StagedFile.newBuilder().setPath(staged);
        if (definition.append()) {
            file.stamp().map(file::version).ifPresent(described::setAppendedTo);
        }
        tree.stage(staged, file.path(), local -> {
            write(described.getAppendedTo().getSize() > 0 ? file : null, rows, local);
            try (InputStream written = Files.newInputStream(local)) {
                described.setSize(Files.size(local)).setCrc32C(checksum(written));
            }
        });
        return described.build();
    }

    /**
     * Publishes the staged file that the manifest names, unless an earlier attempt did.
     *
     * @param rows those that were staged, for an append to a file that has changed since; null if they were not kept
     */
    public void publish(StagedFile described, @Nullable RowStream rows, Publication by) throws IOException {
        StoredFile staged = file.place().file(described.getPath());
        Optional<Path> local = tree.local(file.path());
        try {
            try (LockedFile locked = local.isEmpty() ? null : LockedFile.of(context, local.get())) {
                // Without the lock, an attempt that was replaced could stage the rows again after they are published.
                publishHeld(staged, described, locked == null ? null : rows, by);
            }
        } catch (NoSuchFileException gone) {
            if (staged.exists() || !by.load().isTouched(position, by.partition())) {
                throw SpoolReader.damaged(staged.name(), "is missing");
            }
            if (local.isPresent()) {
                DurableFiles.sync(Objects.requireNonNull(Path.of(staged.path()).getParent()));
            }
        }
    }

    /**
     * Writes a file of this host as the target is to be.
     *
     * @param before what it holds now, if that is to stay
     */
    void write(@Nullable StoredFile before, RowStream rows, Path local) throws IOException {
        OutputFile output = new OutputFile() {
            @Override
            public OutputStream open() throws IOException {
                return Compression.packed(Files.newOutputStream(local), file.fileName());
            }

            @Override
            public Path local() {
                return local;
            }
        };
        if (!rows.fields().isEmpty()) {
            writer(rows.fields()).write(before, rows, output);
        } else if (before == null) {
            writer(List.of()).writeNothing(output);
        } else {
            try (OutputStream out = Files.newOutputStream(local)) {
                Files.copy(before.local(), out);
            }
        }
    }

    private void publishHeld(StoredFile staged, StagedFile described, @Nullable RowStream rows, Publication by)
            throws IOException {
        boolean whole = staged.size() == described.getSize();
        Optional<FileStamp> seen =
                described.hasAppendedTo() ? Optional.of(StoredFile.stamp(described.getAppendedTo())) : Optional.empty();
        if (definition.append() && (!whole || !file.stamp().equals(seen))) {
            seen = stageAgain(staged, rows, by);
        } else if (!whole || (by.inherited() && !hasChecksum(staged, described))) {
            throw SpoolReader.damaged(staged.name(), "is not as it was staged");
        }
        by.load().touch(position, by.partition(), by.token());
        if (!definition.append()) {
            tree.publish(staged.path(), file.path());
        } else if (!tree.publishIf(staged.path(), file.path(), seen) && staged.exists()) {
            throw changedMeanwhile();
        }
    }

    /** In place, since that the staged file is still there is what says that the rows are not in the target yet. */
    private Optional<FileStamp> stageAgain(StoredFile staged, @Nullable RowStream rows, Publication by)
            throws IOException {
        if (rows == null) {
            throw changedMeanwhile();
        }
        by.load().checkLive();
        context.log(file.name() + " has changed meanwhile; the rows are appended to it as it is now");
        Optional<FileStamp> seen = file.stamp();
        tree.stage(
                staged.path(),
                file.path(),
                local -> write(seen.filter(stamp -> stamp.size() > 0).isPresent() ? file : null, rows, local));
        return seen;
    }

    private SessionException changedMeanwhile() {
        return new SessionException(file.name() + " has changed since the rows were appended to a copy"
                + " of it, and is left alone; recover with --restart-task to append to it as it is now");
    }

    private FormatWriter writer(List<Field> fields) {
        return format.writer(
                new TargetSpec(
                        context, definition.place(), file.name(), definition.layout(), DuckDb.forFormats(context)),
                fields);
    }

    private boolean hasChecksum(StoredFile staged, StagedFile described) throws IOException {
        try (InputStream in = tree.read(staged.path())) {
            return checksum(in) == described.getCrc32C();
        }
    }

    private static int checksum(InputStream in) throws IOException {
        CRC32C crc = new CRC32C();
        new CheckedInputStream(in, crc).transferTo(OutputStream.nullOutputStream());
        return (int) crc.getValue();
    }
}
