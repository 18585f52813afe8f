package dev.pawl.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.SessionWork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/**
 * The sessions of each OS user keep their files in {@code os-users/USER}, which looks like a storage of its own and is
 * {@linkplain LentFiles lent} to them. Those of the node's own user use the storage itself.
 */
public record UserAreas(Storage storage) {
    static final String DIRECTORY = "os-users";
    private static final List<String> WRITTEN_BY_SESSIONS = List.of("loads", "rejects", "realtime", "columns");
    /** Beside a real-time session's state in the storage itself: who has that state now. */
    private static final String HOLDER = ".os-user";

    /** @param user empty for the node's own */
    public Storage of(String user) {
        return user.isEmpty() ? storage : storage.at(directory().resolve(user));
    }

    /** Gives the area of the dispatch's user all that its session needs. */
    public Storage prepare(Dispatch dispatch) throws IOException {
        Storage area = layOut(dispatch.getOsUser());
        SessionWork work = dispatch.getWork().getSession();
        if (!dispatch.getOsUser().isEmpty()) {
            storage.folders()
                    .linkInto(
                            area.folders(),
                            work.getFolderDigest().isEmpty() ? dispatch.getFolderDigest() : work.getFolderDigest());
        }
        if (dispatch.getRealTime() && dispatch.getPartition() == 0 && work.getAction() != SessionWork.Action.DISCARD) {
            handOver(realTimeKey(storage, dispatch), dispatch.getOsUser());
        }
        return area;
    }

    /** Names the state of a real-time session, in every run and every version of its folder. */
    public static String realTimeKey(Storage storage, Dispatch dispatch) {
        String other = dispatch.getWork().getSession().getTask();
        String names = String.join(
                "\n",
                storage.clusterId(),
                dispatch.getFolder(),
                dispatch.getWorkflow(),
                dispatch.getInstance(),
                other.isEmpty() ? dispatch.getTask() : other);
        return Hashing.sha256().hashString(names, UTF_8).toString().substring(0, 20);
    }

    /** Those of the other users. */
    List<Storage> all() throws IOException {
        return DurableFiles.list(directory()).stream().map(storage::at).toList();
    }

    /** The storage itself, and then {@link #all}. */
    List<Storage> withOwn() throws IOException {
        List<Storage> areas = new ArrayList<>(List.of(storage));
        areas.addAll(all());
        return areas;
    }

    /** Copies what sessions have written, from one storage or backup to another. */
    static void copy(Path fromRoot, Path toRoot) throws IOException {
        for (Path area : DurableFiles.list(fromRoot.resolve(DIRECTORY))) {
            Path copy = DurableFiles.createPrivateDirectory(toRoot.resolve(DIRECTORY))
                    .resolve(DurableFiles.name(area));
            for (String name : WRITTEN_BY_SESSIONS) {
                LentFiles.copy(area, area.resolve(name), copy.resolve(name));
            }
        }
    }

    private Storage layOut(String user) throws IOException {
        Storage area = of(user);
        if (!user.isEmpty() && !Storage.exists(area.root())) {
            // Fails on an empty mount point, which must get no directories.
            Storage.open(storage.root());
            DurableFiles.createPrivateDirectory(directory());
            for (String name : WRITTEN_BY_SESSIONS) {
                LentFiles.share(DurableFiles.createDirectories(area.root().resolve(name)));
            }
            for (Path read : List.of(
                    area.root(), DurableFiles.createDirectories(area.folders().directory()))) {
                Files.setPosixFilePermissions(read, PosixFilePermissions.fromString("rwxr-xr-x"));
            }
            area.mark();
            Files.setPosixFilePermissions(
                    area.root().resolve(Storage.MARKER), PosixFilePermissions.fromString("rw-r--r--"));
        }
        return area;
    }

    /** A session that changes its user goes on where it was. Until the new holder is noted, the old state counts. */
    private void handOver(String key, String user) throws IOException {
        Path note = storage.realTimeDirectory().resolve(key + HOLDER);
        String holder = DurableFiles.exists(note) ? Files.readString(note) : "";
        if (!holder.equals(user)) {
            Path old = of(holder).realTimeDirectory().resolve(key);
            Path next = of(user).realTimeDirectory().resolve(key);
            Path copy = DurableFiles.stagingName(note);
            LentFiles.copy(of(holder).root(), old, copy);
            LentFiles.delete(next);
            DurableFiles.rename(copy, next);
            DurableFiles.replace(note, user.getBytes(UTF_8));
            LentFiles.delete(old);
        }
    }

    private Path directory() {
        return storage.root().resolve(DIRECTORY);
    }
}
