package dev.pawl.storage;

import com.google.common.hash.Hashing;
import dev.pawl.ids.FenceToken;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/**
 * The loads that sessions have under way, each in a directory named by its id.
 *
 * <pre>
 * ID/TOKEN/                           one attempt's chunks and rejects
 * ID/manifest-PARTITION               the seal, which names the attempt that won
 * ID/touched-TARGET-PARTITION-TOKEN   written before an attempt's first commit to a target
 * ID/unpublished-DIGEST               the staged file of that path is known not to have been renamed
 * ID.ended                            the load is over
 * </pre>
 *
 * An attempt that was given up for dead may still be running. So whatever makes something here looks for the ended
 * marker afterwards, and whatever ends a load writes that marker first: one of the two sees the other.
 */
public final class Loads {
    /** Ends the name of the marker that an ended load leaves. Retention may remove it once no attempt can be alive. */
    public static final String ENDED = ".ended";

    private static final Pattern ID = Pattern.compile("[\\w-]{1,100}");
    private static final String TOUCHED = "touched-";
    private static final String UNPUBLISHED = "unpublished-";

    private final Path directory;

    public Loads(Storage storage) {
        this.directory = storage.loadsDirectory();
    }

    /** Reads and writes nothing yet. */
    public Load load(String id) {
        if (!ID.matcher(id).matches()) {
            throw new IllegalArgumentException("not a load id: " + id);
        }
        return new Load(directory.resolve(id), directory.resolve(id + ENDED));
    }

    /** The positions of the targets that may hold committed rows of a load, in order. */
    public List<Integer> touchedTargets(String id) throws IOException {
        return load(id).marks().stream().map(Mark::target).distinct().sorted().toList();
    }

    /** The load has succeeded or was discarded, and the attempt that met this must change nothing more. */
    public static final class EndedException extends IOException {
        private static final long serialVersionUID = 1;

        EndedException(Path load) {
            super("load " + load.getFileName() + " has ended: it was finished or discarded by another attempt");
        }
    }

    private record Mark(Path file, int target, int partition, FenceToken token) {
        static Mark of(Path file) {
            String[] parts = DurableFiles.name(file).split("-", -1);
            return new Mark(
                    file,
                    Integer.parseInt(parts[1]),
                    Integer.parseInt(parts[2]),
                    new FenceToken(Long.parseLong(parts[3])));
        }
    }

    /** One load, with all its partitions and attempts. */
    public static final class Load {
        private final Path directory;
        private final Path ended;

        private Load(Path directory, Path ended) {
            this.directory = directory;
            this.ended = ended;
        }

        /** Where an attempt keeps its files, whether or not it has any. */
        public Path attemptDirectory(FenceToken token) {
            return directory.resolve(Long.toString(token.value()));
        }

        /** Makes the attempt's directory, and the load's if it is the first. */
        public Path begin(FenceToken token) throws IOException {
            checkLive();
            DurableFiles.createDirectories(attemptDirectory(token));
            if (hasEnded()) {
                DurableFiles.deleteTree(attemptDirectory(token));
                throw new EndedException(directory);
            }
            return attemptDirectory(token);
        }

        /** The directories of all attempts that began. */
        public List<Path> attemptDirectories() throws IOException {
            return DurableFiles.list(directory).stream()
                    .filter(Files::isDirectory)
                    .toList();
        }

        /** Publishes a partition's manifest, and says whether this was the first. */
        public boolean seal(int partition, byte[] manifest) throws IOException {
            return publish(manifestFile(partition), manifest);
        }

        public Path manifestFile(int partition) {
            return directory.resolve("manifest-" + partition);
        }

        public Optional<byte[]> manifest(int partition) throws IOException {
            try {
                return Optional.of(Files.readAllBytes(manifestFile(partition)));
            } catch (NoSuchFileException e) {
                return Optional.empty();
            }
        }

        /** Records that an attempt is about to commit to a target. */
        public void touch(int target, int partition, FenceToken token) throws IOException {
            publish(directory.resolve(TOUCHED + target + "-" + partition + "-" + token), new byte[0]);
        }

        public boolean isTouched() throws IOException {
            return !marks().isEmpty();
        }

        public boolean isTouched(int target, int partition) throws IOException {
            return marks().stream().anyMatch(mark -> mark.target() == target && mark.partition() == partition);
        }

        /** The token of the first attempt that may have committed to it. */
        public OptionalLong firstTouchedBy(int target, int partition) throws IOException {
            return marks().stream()
                    .filter(mark -> mark.target() == target && mark.partition() == partition)
                    .mapToLong(mark -> mark.token().value())
                    .min();
        }

        /** Takes back the marks of this attempt and those before it, once the target shows that none committed. */
        public void untouch(int target, int partition, FenceToken token) throws IOException {
            for (Mark mark : marks()) {
                if (mark.target() == target
                        && mark.partition() == partition
                        && !mark.token().isAfter(token)) {
                    Files.deleteIfExists(mark.file());
                }
            }
        }

        /** Records that a staged file has not been renamed, although its target may be touched. */
        public void markUnpublished(String staged) throws IOException {
            publish(unpublished(staged), new byte[0]);
        }

        /** Comes before each try to rename the staged file. */
        public void unmarkUnpublished(String staged) throws IOException {
            if (Files.deleteIfExists(unpublished(staged))) {
                DurableFiles.sync(directory);
            }
        }

        public boolean isUnpublished(String staged) throws IOException {
            return DurableFiles.exists(unpublished(staged));
        }

        public boolean hasEnded() throws IOException {
            return DurableFiles.exists(ended);
        }

        public void checkLive() throws IOException {
            if (hasEnded()) {
                throw new EndedException(directory);
            }
        }

        /** From now on no attempt can begin, seal or touch a target. What is stored stays until {@link #remove}. */
        public void end() throws IOException {
            DurableFiles.createExclusive(ended, new byte[0]);
        }

        /** Deletes all that an ended load stored. */
        public void remove() throws IOException {
            DurableFiles.deleteTree(directory);
        }

        private boolean publish(Path file, byte[] content) throws IOException {
            checkLive();
            boolean first = DurableFiles.createExclusive(file, content);
            checkLive();
            return first;
        }

        private Path unpublished(String staged) {
            return directory.resolve(UNPUBLISHED + Hashing.sha256().hashString(staged, StandardCharsets.UTF_8));
        }

        private List<Mark> marks() throws IOException {
            return DurableFiles.list(directory).stream()
                    .filter(file -> DurableFiles.name(file).startsWith(TOUCHED))
                    .map(Mark::of)
                    .toList();
        }
    }
}
