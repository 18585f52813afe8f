package dev.pawl.session.file;

import dev.pawl.definition.Target;
import dev.pawl.definition.Wrapping;
import dev.pawl.ids.FenceToken;
import dev.pawl.session.context.LockedFile;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.session.wrapper.Contents;
import dev.pawl.session.wrapper.PgpKeys;
import dev.pawl.session.wrapper.WrappedOutput;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Frame;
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
    /** Sets it apart from the attempt's other files. */
    private final String number;

    private final int position;
    private final FileName name;
    private final PgpKeys keys;
    private final StoredFile file;
    private final FileTree tree;
    private final Format format;

    /**
     * The attempt that publishes a file.
     *
     * @param inherited another attempt staged it
     * @param locks a directory of the shared storage
     */
    public record Publication(Loads.Load load, int partition, FenceToken token, boolean inherited, Path locks) {}

    /** @param position among the session's targets */
    public FileTarget(SessionContext context, Target.File definition, int position) {
        this(
                context,
                definition,
                position,
                Integer.toString(position),
                TargetPaths.of(context, definition),
                new PgpKeys(context, definition.wrapping(), definition.place()));
    }

    private FileTarget(
            SessionContext context,
            Target.File definition,
            int position,
            String number,
            StoredFile file,
            PgpKeys keys) {
        this.context = context;
        this.definition = definition;
        this.position = position;
        this.number = number;
        this.file = file;
        this.keys = keys;
        this.tree = file.place().tree();
        this.name = definition.wrapping().nameOf(file.path());
        this.format = context.connectors().format(name, definition.layout());
    }

    /** Why a row's value cannot name one of a target's files; empty if it can. */
    public static String whyNoName(String name) {
        return TargetPaths.whyNoName(name);
    }

    /** One of the files of a target that has one for each name. */
    public FileTarget part(String partName, int partNumber) {
        return new FileTarget(
                context,
                definition,
                position,
                position + "-" + partNumber,
                TargetPaths.in(file, partName, definition),
                keys);
    }

    public Target.File definition() {
        return definition;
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
        FormatWriter encoding = writer(fields, Frame.NONE);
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
     * @param unique sets this attempt's file apart from those of all others */
    public StagedFile stage(RowStream rows, Frame frame, Path attemptDirectory, String unique) throws IOException {
        String staged = tree.stagingName(file.path(), unique + "-" + number);
        String connection = file.place().connection();
        Path link = attemptDirectory.resolve(LINK + number + (connection.isEmpty() ? "" : "@" + connection));
        Files.deleteIfExists(link);
        Files.createSymbolicLink(link, Path.of(staged));
        StagedFile.Builder described = StagedFile.newBuilder().setPath(staged);
        if (definition.append()) {
            file.stamp().map(file::version).ifPresent(described::setAppendedTo);
        }
        tree.stage(staged, file.path(), local -> {
            write(described.getAppendedTo().getSize() > 0, rows, frame, local);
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
            // Without the lock, an attempt that was replaced could stage the rows again after they are published.
            try (LockedFile locked = local.isEmpty() && !definition.append()
                    ? null
                    : LockedFile.of(context, local.orElseGet(() -> standIn(by)))) {
                publishHeld(staged, described, rows, by);
            }
        } catch (NoSuchFileException gone) {
            if (staged.exists()
                    || !by.load().isTouched(position, by.partition())
                    || by.load().isUnpublished(staged.path())) {
                throw SpoolReader.damaged(staged.name(), "is missing");
            }
            if (local.isPresent()) {
                DurableFiles.sync(Objects.requireNonNull(Path.of(staged.path()).getParent()));
            }
        } catch (IOException | SessionException refused) {
            try {
                markIfStaged(described, by);
            } catch (IOException | SessionException unknown) {
                refused.addSuppressed(unknown);
            }
            throw refused;
        }
    }

    /** Keeps a file that is still staged from counting as published, should something else remove it. */
    public void markIfStaged(StagedFile described, Publication by) throws IOException {
        if (isStaged(described)) {
            by.load().markUnpublished(described.getPath());
        }
    }

    /** Whether a file that was staged is still there, and so has not been published. */
    public boolean isStaged(StagedFile described) throws IOException {
        return file.place().file(described.getPath()).exists();
    }

    /**
     * Writes a file of this host as the target is to be.
     *
     * @param keeps whether what it holds now is to stay
     */
    void write(boolean keeps, RowStream rows, Frame frame, Path local) throws IOException {
        StoredFile old = file.place().file(file.path());
        if (keeps && rows.fields().isEmpty()) {
            try (InputStream in = old.open();
                    OutputStream out = Files.newOutputStream(local)) {
                in.transferTo(out);
            }
            return;
        }
        WrappedOutput output = new WrappedOutput(
                context, local, name, format.extensions().stream().findFirst().orElse("txt"), keys);
        try (Contents before = keeps ? new Contents(context, old, Wrapping.NONE, keys) : null) {
            if (rows.fields().isEmpty()) {
                writer(List.of(), frame).writeNothing(output);
            } else {
                WatchedRows watched = new WatchedRows(rows);
                writer(rows.fields(), frame)
                        .write(before == null ? null : before.files().get(0), watched, output);
                if (!watched.ended) {
                    throw new SessionException(
                            ErrorClass.INTERNAL,
                            "a fault in the writer of format " + format.name() + ": it ended " + file.name()
                                    + " before its rows");
                }
            }
        } finally {
            old.release();
        }
        output.finish();
    }

    /** What is locked in the place of a file on a server. */
    private Path standIn(Publication by) {
        return by.locks()
                .resolve(Integer.toString(Objects.hash(
                        context.connection(file.place().connection()).address(), file.path())));
    }

    private void publishHeld(StoredFile staged, StagedFile described, @Nullable RowStream rows, Publication by)
            throws IOException {
        boolean whole = staged.size() == described.getSize();
        Optional<FileStamp> seen =
                described.hasAppendedTo() ? Optional.of(StoredFile.stamp(described.getAppendedTo())) : Optional.empty();
        if (definition.append() && (!whole || !file.stamp().equals(seen))) {
            seen = stageAgain(staged, rows, by);
        } else if (!whole || (by.inherited() && tree.readsStaged() && !hasChecksum(staged, described))) {
            throw SpoolReader.damaged(staged.name(), "is not as it was staged");
        }
        by.load().unmarkUnpublished(staged.path());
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
                local -> write(seen.filter(stamp -> stamp.size() > 0).isPresent(), rows, Frame.NONE, local));
        return seen;
    }

    private SessionException changedMeanwhile() {
        return new SessionException(file.name() + " has changed since the rows were appended to a copy"
                + " of it, and is left alone; recover with --restart-task to append to it as it is now");
    }

    private FormatWriter writer(List<Field> fields, Frame frame) {
        return format.writer(
                new TargetSpec(
                        context,
                        definition.place(),
                        file.name(),
                        name,
                        definition.layout(),
                        frame,
                        DuckDb.forFormats(context)),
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

    private static final class WatchedRows implements RowStream {
        private final RowStream rows;
        private volatile boolean ended;

        WatchedRows(RowStream rows) {
            this.rows = rows;
        }

        @Override
        public List<Field> fields() {
            return rows.fields();
        }

        @Override
        public @Nullable Batch next() throws IOException {
            Batch batch = rows.next();
            ended = batch == null;
            return batch;
        }
    }
}
