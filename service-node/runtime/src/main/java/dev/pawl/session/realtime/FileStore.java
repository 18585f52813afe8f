package dev.pawl.session.realtime;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pawl.definition.Target;
import dev.pawl.session.context.LockedFile;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.file.FileLines;
import dev.pawl.session.file.FilePlace;
import dev.pawl.session.state.Store;
import dev.pawl.session.state.Store.Output;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.FileTargetState;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A file that grows, with a state file on shared storage. A commit notes the file's length there, appends, and then
 * replaces the state; whoever finds the note still there cuts the file back. A file lock keeps all others out
 * meanwhile, and a frozen holder has to be waited for, since nothing could stop its write.
 */
final class FileStore implements Store {
    private static final String SCRATCH = "appends";

    private final SessionContext context;
    private final Target.File target;
    private final Path file;
    private final Path stateFile;
    private final Path pending;
    private byte[] header = new byte[0];
    private FileTargetState locked = FileTargetState.getDefaultInstance();
    private @Nullable FileChannel lock;

    FileStore(SessionContext context, Target.File target, Path stateFile) {
        FileLines.checkCanGrow(context, target);
        this.context = context;
        this.target = target;
        this.file = Path.of(new FilePlace(context, null).file(target.name()).path());
        this.stateFile = stateFile;
        this.pending = DurableFiles.stagingName(
                context.settings().scratch().resolve(SCRATCH).resolve("rows"));
    }

    @Override
    public String describe() {
        return "the state file " + stateFile;
    }

    @Override
    public String create(RealTimeState first) throws IOException {
        DurableFiles.createExclusive(
                stateFile, FileTargetState.newBuilder().setState(first).build().toByteArray());
        return FileTargetState.parseFrom(Files.readAllBytes(stateFile))
                .getState()
                .getGeneration();
    }

    @Override
    public Optional<RealTimeState> lock(String generation) throws IOException {
        lock = FileChannel.open(Path.of(stateFile + ".lock"), CREATE, WRITE);
        while (lock.tryLock() == null) {
            context.supervisor().waitingFor("another attempt to let go of " + context.show(file));
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
        context.supervisor().waitingFor("");
        if (!Files.exists(stateFile)) {
            return Optional.empty();
        }
        locked = FileTargetState.parseFrom(Files.readAllBytes(stateFile));
        if (!locked.getGrowingFile().isEmpty() && Files.exists(Path.of(locked.getGrowingFile()))) {
            context.reach().check(Path.of(locked.getGrowingFile()), false);
            try (LockedFile grown = LockedFile.of(context, Path.of(locked.getGrowingFile()))) {
                grown.undoAppend(stateFile);
            }
        }
        locked = locked.toBuilder().clearGrowingFile().clearLengthBefore().build();
        return Optional.of(locked.getState());
    }

    @Override
    public void checkTargets(ReaderState.Builder reader, boolean accept) throws IOException {
        if (accept) {
            locked = locked.toBuilder().clearGrown().clearRestored().build();
        } else if (locked.getRestored()) {
            GrownFiles.checkAsBackedUp(context, locked.getGrown(), file);
            locked = locked.toBuilder().clearRestored().build();
        } else {
            GrownFiles.checkNotShorter(context, locked.getGrown());
        }
    }

    @Override
    public RuntimeException missing(String loss) {
        return new SessionException(describe() + " was removed or replaced, so the session cannot know what "
                + context.show(file) + " holds; restore it, or start anew with `pawl reset`" + loss);
    }

    @Override
    public void write(List<Output> outputs) throws IOException {
        Path scratch = context.settings().scratchFor(SCRATCH).resolve("lines");
        for (Output output : outputs) {
            if (output.rows() > 0) {
                FileLines lines = FileLines.of(
                        context,
                        target,
                        RowStream.of(output.fields(), output.batches()),
                        output.styles(),
                        REFUSE,
                        scratch);
                if (Files.exists(pending) && !Arrays.equals(header, lines.header())) {
                    throw otherColumns();
                }
                header = lines.header();
                Files.write(pending, lines.lines(), CREATE, APPEND);
            }
        }
    }

    @Override
    public void empty(List<Integer> targets) {
        throw new IllegalStateException("a file is never emptied");
    }

    @Override
    public void commit(RealTimeState state) throws IOException {
        FileTargetState.Builder committed = locked.toBuilder().setState(state);
        if (Files.exists(pending)) {
            Path directory = DurableFiles.createDirectories(file.resolve("..").normalize());
            try (LockedFile held = LockedFile.of(context, file)) {
                held.appendsUnder(stateFile);
                append(directory);
                committed.setGrown(GrownFiles.describe(file, header.length));
                DurableFiles.replace(stateFile, committed.build().toByteArray());
            }
        } else {
            DurableFiles.replace(stateFile, committed.build().toByteArray());
        }
        rollBack();
    }

    @Override
    public void rollBack() throws IOException {
        Files.deleteIfExists(pending);
        if (lock != null) {
            lock.close();
            lock = null;
        }
    }

    @Override
    public void close() throws IOException {
        rollBack();
    }

    private void append(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE);
                InputStream rows = Files.newInputStream(pending)) {
            long length = channel.size();
            if (length > 0
                    && !Arrays.equals(header, Channels.newInputStream(channel).readNBytes(header.length))) {
                throw otherColumns();
            }
            FileTargetState growing = locked.toBuilder()
                    .setGrowingFile(file.toString())
                    .setLengthBefore(length)
                    .build();
            DurableFiles.replace(stateFile, growing.toByteArray());
            if (length == 0) {
                DurableFiles.sync(directory);
                DurableFiles.write(channel, ByteBuffer.wrap(header));
            } else if (Channels.newInputStream(channel.position(length - 1)).read() != '\n') {
                DurableFiles.write(channel, ByteBuffer.wrap(new byte[] {'\n'}));
            }
            rows.transferTo(Channels.newOutputStream(channel));
            DurableFiles.sync(channel);
        }
    }

    private SessionException otherColumns() {
        return new SessionException(context.show(file) + " does not start with the header of the rows that are to be"
                + " added; move it away, and a new one is begun");
    }
}
